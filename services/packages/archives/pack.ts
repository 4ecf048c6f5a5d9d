import { createReadStream } from 'node:fs'
import { lstat, readdir, readlink } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline, Readable } from 'node:stream'
import { createGzip } from 'node:zlib'
import type { HeaderData } from 'tar'
import { PackageError, reasonOf } from '../errors.ts'
import { isLitter } from '../files.ts'
import { checkSymlink } from './manifest.ts'

const BLOCK_BYTES = 512

/**
 * A folder as a tar.gz that depends only on names, contents and executable bits. A failure is a PackageError.
 * `top` is not the folder's own name, which is no part of its content.
 */
export function packFolder(dir: string, { top = 'package', level = 1 } = {}): Readable {
  // Nothing is opened until it is read, so a reader that gives up before then has nothing to close.
  async function* gzipped(): AsyncGenerator<Buffer> {
    // A failure on the way also fails the last stream, and so reaches its reader.
    yield* pipeline(Readable.from(blocks(dir, top), { objectMode: false }), createGzip({ level }), () => {})
  }
  return Readable.from(gzipped(), { objectMode: false })
}

async function* blocks(dir: string, top: string): AsyncGenerator<Buffer> {
  try {
    yield* folder(dir, top, [])
  } catch (error) {
    throw new PackageError(`cannot pack ${dir}: ${reasonOf(error)}`)
  }
  yield Buffer.alloc(2 * BLOCK_BYTES)
}

async function* folder(root: string, top: string, segments: string[]): AsyncGenerator<Buffer> {
  const names = await readdir(join(root, ...segments))
  yield await header([top, ...segments], { type: 'Directory', mode: 0o755 })
  for (const name of names.filter((one) => one !== '.git' && !isLitter(one)).sort()) {
    const inside = [...segments, name]
    const path = join(root, ...inside)
    const stats = await lstat(path)
    if (stats.isDirectory()) yield* folder(root, top, inside)
    else if (stats.isSymbolicLink()) {
      const linkpath = await readlink(path)
      checkSymlink(inside.join('/'), segments.length, linkpath)
      yield await header([top, ...inside], { type: 'SymbolicLink', mode: 0o777, linkpath })
    } else if (stats.isFile()) {
      yield await header([top, ...inside], { type: 'File', mode: stats.mode & 0o100 ? 0o755 : 0o644, size: stats.size })
      yield* content(path, stats.size)
    }
  }
}

async function* content(path: string, size: number): AsyncGenerator<Buffer> {
  const stream = createReadStream(path)
  yield* stream
  if (stream.bytesRead !== size) throw new Error(`${path} changed while it was read`)
  yield Buffer.alloc((BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES)
}

async function header(segments: string[], fields: HeaderData): Promise<Buffer> {
  const { Header, Pax } = await import('tar')
  const data = { path: segments.join('/'), size: 0, uid: 0, gid: 0, mtime: new Date(0), ...fields }
  const block = Buffer.alloc(BLOCK_BYTES)
  const needsPax = new Header(data).encode(block)
  return needsPax ? Buffer.concat([new Pax(data).encode(), block]) : block
}
