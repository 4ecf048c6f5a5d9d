import { Parser, type ReadEntry } from 'tar'
import { PackageError } from '../errors.ts'
import { megabytes } from '../files.ts'
import type { Entry, Receiver } from './entries.ts'
import { ARCHIVE_LIMITS, unpackedLimit } from './limits.ts'
import { refusal } from './manifest.ts'

export interface Chunk {
  bytes: Buffer
  /** How much of the file it took to get this far. */
  consumed: number
}

export interface TarStream {
  chunks: AsyncIterable<Chunk>
  /** How far it may grow whatever the size of the file. */
  freeBytes: number
}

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
export async function readTar(
  { chunks, freeBytes }: TarStream,
  receive: Receiver,
  enoughBytes: number,
): Promise<boolean> {
  let expectedBytes = FRAMING_BYTES.besides
  let readBytes = 0
  let ended = false
  let latest = ''
  const take = (entry: ReadEntry): void => {
    const { path: name, size, mode = 0, linkpath: linkTarget } = entry
    latest = name
    expectedBytes += size + FRAMING_BYTES.perEntry
    const sink = receive({
      name,
      kind: KINDS[entry.type] ?? 'special',
      size,
      executable: (mode & 0o100) !== 0,
      linkTarget,
    })
    if (sink) entry.on('end', () => sink.close()).on('data', (chunk: Buffer) => sink.write(chunk))
    else entry.resume()
  }
  const parser = new Parser({ strict: true, brotli: false, zstd: false, onReadEntry: take })
  parser.on('ignoredEntry', take)
  parser.on('eof', () => (ended = true))
  parser.on('error', (error) => {
    throw error
  })
  for await (const { bytes, consumed } of chunks) {
    // The parser would inflate it, unseen by the limits.
    if (readBytes === 0 && bytes[0] === 0x1f) throw new PackageError('it is compressed twice; compress the tar once')
    readBytes += bytes.length
    if (!ended) parser.write(bytes)
    if (readBytes > expectedBytes) {
      throw new PackageError(`it holds more than ${megabytes(FRAMING_BYTES.besides)} that belong to no entry`)
    }
    // Judged as it goes, a large bomb is stopped as soon as a small one.
    if (readBytes > unpackedLimit(consumed, freeBytes)) {
      const limit = `${ARCHIVE_LIMITS.growth} times its size plus ${megabytes(freeBytes)}`
      throw refusal({ name: latest }, `unpacks past the limit of ${limit}; use a tar without compression`)
    }
    if (consumed > enoughBytes) return false
  }
  if (!ended) throw new Error('it ends early')
  return true
}
