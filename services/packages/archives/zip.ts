import { isUtf8 } from 'node:buffer'
import { text } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import yauzl from 'yauzl'
import type { Entry, Receiver } from './entries.ts'
import { ARCHIVE_LIMITS } from './limits.ts'
import { refusal } from './manifest.ts'

const FILE_TYPES: Record<number, Entry['kind']> = {
  0: 'file',
  0o100000: 'file',
  0o040000: 'folder',
  0o120000: 'symlink',
}

export async function readZip(file: string, receive: Receiver): Promise<void> {
  const zip = await yauzl.openPromise(file, { autoClose: false, decodeStrings: false })
  try {
    if (zip.entryCount > ARCHIVE_LIMITS.entries) {
      throw refusal({ name: `number ${zip.entryCount}` }, `is past the limit of ${ARCHIVE_LIMITS.entries} entries`)
    }
    for await (const stored of zip.eachEntry()) await readEntry(zip, stored, receive)
  } finally {
    zip.close()
  }
}

async function readEntry(zip: yauzl.ZipFile, stored: yauzl.Entry, receive: Receiver): Promise<void> {
  const name = nameOf(stored)
  const mode = stored.externalFileAttributes >>> 16
  const kind = /[/\\]$/.test(name) ? 'folder' : (FILE_TYPES[mode & 0o170000] ?? 'special')
  const size = stored.uncompressedSize
  if (stored.isEncrypted()) throw refusal({ name }, 'is encrypted; pack it again without a password')
  const linkTarget =
    kind === 'symlink' && size <= ARCHIVE_LIMITS.pathBytes
      ? await text(await zip.openReadStreamPromise(stored))
      : undefined
  const sink = receive({ name, kind, size, executable: (mode & 0o100) !== 0, linkTarget })
  if (!sink) return
  // yauzl holds an entry to its declared size, but not to its checksum.
  let checksum = 0
  for await (const chunk of (await zip.openReadStreamPromise(stored)) as AsyncIterable<Buffer>) {
    checksum = crc32(chunk, checksum)
    sink.write(chunk)
  }
  sink.close()
  if (checksum !== stored.crc32) throw new Error(`'${name}' fails its checksum`)
}

/** macOS writes UTF-8 names without the flag that says so. */
function nameOf({ fileNameRaw, generalPurposeBitFlag, extraFields }: yauzl.Entry): string {
  if (isUtf8(fileNameRaw)) return fileNameRaw.toString()
  return yauzl.getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, true)
}
