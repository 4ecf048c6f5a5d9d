import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { createGunzip } from 'node:zlib'
import { PackageError } from '../errors.ts'
import type { Receiver } from './entries.ts'
import { ARCHIVE_LIMITS } from './limits.ts'
import type { Chunk, TarStream } from './tar.ts'

const CHUNK_BYTES = 256 * 1024

/**
 * Reads an archive by its content, since an upload's name says nothing. A tar is left once `enoughBytes` of the file
 * are read; a zip has a directory, and is always read whole. The result says whether every entry was seen.
 */
export async function readArchive(file: string, receive: Receiver, enoughBytes = Infinity): Promise<boolean> {
  const head = (await buffer(createReadStream(file, { end: 511 }))).toString('latin1')
  const stream = await tarStream(file, head)
  if (stream) return (await import('./tar.ts')).readTar(stream, receive, enoughBytes)
  if (head.startsWith('PK')) {
    await (await import('./zip.ts')).readZip(file, receive)
    return true
  }
  const page = /^\s*<(?:!doctype|html)/i.test(head) ? ', but a web page' : ''
  throw new PackageError(`it is not a tar.gz, tar, tar.bz2 or zip archive${page}`)
}

async function tarStream(file: string, head: string): Promise<TarStream | undefined> {
  const { freeBytes, freeBzip2Bytes } = ARCHIVE_LIMITS
  if (head.slice(257, 262) === 'ustar' || isOldTar(head)) return { chunks: plain(file), freeBytes }
  if (head.startsWith('\x1f\x8b')) return { chunks: gunzip(file), freeBytes }
  if (!head.startsWith('BZh')) return undefined
  return { chunks: (await import('./bzip2.ts')).bunzip2(file), freeBytes: freeBzip2Bytes }
}

/** The oldest tar headers have no signature, only a checksum in octal. */
function isOldTar(head: string): boolean {
  return /^[ 0-7]{6}/.test(head.slice(148)) && head.includes('\0') && !head.startsWith('PK\x03\x04')
}

async function* plain(file: string): AsyncGenerator<Chunk> {
  const source = createReadStream(file, { highWaterMark: CHUNK_BYTES })
  for await (const bytes of source as AsyncIterable<Buffer>) yield { bytes, consumed: source.bytesRead }
}

async function* gunzip(file: string): AsyncGenerator<Chunk> {
  const source = createReadStream(file, { highWaterMark: CHUNK_BYTES })
  // A failure on the way also fails the last stream, and so reaches its reader.
  const inflated = pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
  for await (const bytes of inflated as AsyncIterable<Buffer>) yield { bytes, consumed: inflated.bytesWritten }
}
