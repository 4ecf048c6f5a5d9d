import { Parser, type ReadEntry } from 'tar'
import { PackageError } from '../errors.ts'
import { megabytes } from '../files.ts'
import type { Entry, Receiver } from './entries.ts'

const KINDS: Partial<Record<ReadEntry['type'], Entry['kind']>> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  Directory: 'folder',
  SymbolicLink: 'symlink',
  Link: 'hardlink',
}

/** Headers, padding and whatever follows the last entry, which no entry's size accounts for. */
const FRAMING_BYTES = { perEntry: 4096, besides: 16 * 2 ** 20 }

/** Each chunk is handled whole before the next is read, so memory stays at one chunk whatever the archive holds. */
export async function readTar(chunks: AsyncIterable<Buffer>, receive: Receiver): Promise<void> {
  let expectedBytes = FRAMING_BYTES.besides
  let readBytes = 0
  let ended = false
  const take = (entry: ReadEntry): void => {
    const { path: name, size, mode = 0, linkpath: linkTarget } = entry
    expectedBytes += size + FRAMING_BYTES.perEntry
    const sink = receive({
      name,
      kind: KINDS[entry.type] ?? 'special',
      size,
      executable: (mode & 0o100) !== 0,
      linkTarget,
    })
    entry.on('end', () => sink?.close())
    entry.on('data', (chunk: Buffer) => sink?.write(chunk))
  }
  const parser = new Parser({ strict: true, brotli: false, zstd: false, onReadEntry: take })
  parser.on('ignoredEntry', take)
  parser.on('eof', () => (ended = true))
  parser.on('error', (error) => {
    throw error
  })
  for await (const chunk of chunks) {
    // The parser would inflate it, unseen by the limits.
    if (readBytes === 0 && chunk[0] === 0x1f) throw new PackageError('it is compressed twice; compress the tar once')
    readBytes += chunk.length
    if (!ended) parser.write(chunk)
    if (readBytes > expectedBytes) {
      throw new PackageError(`it holds more than ${megabytes(FRAMING_BYTES.besides)} that belong to no entry`)
    }
  }
  if (!ended) throw new Error('it ends early')
}
