import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { createGunzip } from 'node:zlib'
import { PackageError } from '../errors.ts'
import type { Receiver } from './entries.ts'

const CHUNK_BYTES = 256 * 1024

/** Reads an archive by its content, since an upload's name says nothing. */
export async function readArchive(file: string, receive: Receiver): Promise<void> {
  const head = (await buffer(createReadStream(file, { end: 511 }))).toString('latin1')
  if (head.slice(257, 262) === 'ustar') return tar(bytesOf(file), receive)
  if (head.startsWith('PK')) return (await import('./zip.ts')).readZip(file, receive)
  if (head.startsWith('BZh')) return tar((await import('./bzip2.ts')).bunzip2(file), receive)
  if (head.startsWith('\x1f\x8b')) {
    // A failure on the way also fails the last stream, and so reaches its reader.
    return tar(
      pipeline(bytesOf(file), createGunzip({ chunkSize: CHUNK_BYTES }), () => {}),
      receive,
    )
  }
  // The oldest tar headers have no signature, only a checksum in octal.
  if (/^[ 0-7]{6}/.test(head.slice(148)) && head.includes('\0')) return tar(bytesOf(file), receive)
  const page = /^\s*<(?:!doctype|html)/i.test(head) ? ', but a web page' : ''
  throw new PackageError(`it is not a tar.gz, tar, tar.bz2 or zip archive${page}`)
}

function bytesOf(file: string): ReturnType<typeof createReadStream> {
  return createReadStream(file, { highWaterMark: CHUNK_BYTES })
}

async function tar(chunks: AsyncIterable<Buffer>, receive: Receiver): Promise<void> {
  return (await import('./tar.ts')).readTar(chunks, receive)
}
