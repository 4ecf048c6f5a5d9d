// Archives made entry by entry, so that a test can write what no archiver would.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { crc32, deflateRawSync, gzipSync } from 'node:zlib'
import { Header } from 'tar'

export interface Member {
  name: string | Buffer
  content?: string | Buffer
  /** As the tar package names it: File, Directory, SymbolicLink, Link and so on. */
  type?: string
  linkpath?: string
  mode?: number
  /** To declare a size other than the content's. */
  size?: number
}

const BLOCK = 512

/** A folder with these files in it, removed when the test ends. */
export function folderOf(t, files: Record<string, string | Buffer> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-package-'))
  t.teardown(() => rmSync(folder, { recursive: true }))
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}

export function tarHeader({ name, type = 'File', mode = 0o644, size = 0, linkpath }: Member): Buffer {
  const block = Buffer.alloc(BLOCK)
  new Header({ path: String(name), type, mode, size, linkpath, mtime: new Date(0) }).encode(block)
  return block
}

export const TAR_END = Buffer.alloc(2 * BLOCK)

export function tar(...members: Member[]): Buffer {
  const blocks = members.flatMap((member) => {
    const content = Buffer.from(member.content ?? '')
    return [tarHeader({ size: content.length, ...member }), content, Buffer.alloc(-content.length & (BLOCK - 1))]
  })
  return Buffer.concat([...blocks, TAR_END])
}

export const tarGz = (...members: Member[]) => gzipSync(tar(...members))

/** A tar.gz of files that hold only zeros. Gzip streams may follow each other, so it costs one megabyte's work. */
export function tarGzOfZeros(files: number, megabytesEach: number): Buffer {
  const megabyte = gzipSync(Buffer.alloc(2 ** 20))
  const parts = Array.from({ length: files }, (_, at) => [
    gzipSync(tarHeader({ name: `zeros-${at}`, size: megabytesEach * 2 ** 20 })),
    ...Array(megabytesEach).fill(megabyte),
  ])
  return Buffer.concat([...parts.flat(), gzipSync(TAR_END)])
}

/** Little-endian fields, each given as its width in bytes and its value. */
function fields(...pairs: [number, number][]): Buffer {
  return Buffer.concat(
    pairs.map(([width, value]) => {
      const field = Buffer.alloc(width)
      field.writeUIntLE(value, 0, width)
      return field
    }),
  )
}

const DEFLATE = 8

/** `mode` includes the file's type here. Without one, a member has no Unix attributes, as on Windows. */
export function zip(...members: (Member & { flags?: number; checksum?: number })[]): Buffer {
  const body: Buffer[] = []
  const directory: Buffer[] = []
  let offset = 0
  for (const { name, content = '', mode = 0, flags = 0, checksum = crc32(content), size } of members) {
    const [path, packed] = [Buffer.from(name), deflateRawSync(content)]
    const sizes = fields([4, packed.length], [4, size ?? Buffer.byteLength(content)], [2, path.length], [2, 0])
    const common = Buffer.concat([fields([2, 20], [2, flags], [2, DEFLATE], [4, 0], [4, checksum]), sizes])
    const place = fields([6, 0], [2, 0], [2, mode], [4, offset])
    directory.push(Buffer.from('PK\x01\x02'), fields([1, 20], [1, mode ? 3 : 0]), common, place, path)
    const local = Buffer.concat([Buffer.from('PK\x03\x04'), common, path, packed])
    body.push(local)
    offset += local.length
  }
  const listing = Buffer.concat(directory)
  const end = fields([4, 0], [2, members.length], [2, members.length], [4, listing.length], [4, offset], [2, 0])
  return Buffer.concat([...body, listing, Buffer.from('PK\x05\x06'), end])
}
