import { closeSync, linkSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rename, rm, stat, symlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf, PackageError, reasonOf } from '../errors.ts'
import { megabytes } from '../files.ts'
import type { Entry, Sink } from './entries.ts'
import { readArchive } from './formats.ts'
import { ARCHIVE_LIMITS, unpackedLimit } from './limits.ts'
import { Manifest } from './manifest.ts'

/** So much of a tar is judged before any of it is written. That is cheap, and it is all of a bomb and of most packages. */
const PREVIEWED_BYTES = 4 * 2 ** 20

/** Faults of this machine, which no change to the package would mend. */
const MACHINE_FAULTS = ['ENOSPC', 'EDQUOT', 'EROFS', 'EIO', 'EMFILE', 'ENOTEMPTY']

/** Unpacks a package, and returns its root folder. If it refuses, with a PackageError, it leaves nothing behind. */
export async function unpack(archiveFile: string, intoDir: string): Promise<string> {
  const size = await sizeOf(archiveFile)
  const limit = unpackedLimit(size)
  await explained(preview(archiveFile, new Manifest(limit)))
  const created = await mkdir(intoDir, { recursive: true })
  const staging = await mkdtemp(join(intoDir, '.unpacking-'))
  try {
    const top = await explained(extract(archiveFile, staging, new Manifest(limit)))
    for (const name of await readdir(staging)) await rename(join(staging, name), join(intoDir, name))
    return join(intoDir, top)
  } catch (error) {
    if (created) await rm(intoDir, { recursive: true, force: true })
    throw error
  } finally {
    await rm(staging, { recursive: true, force: true })
  }
}

async function sizeOf(archiveFile: string): Promise<number> {
  const stats = await stat(archiveFile).catch((error: unknown) => {
    throw new PackageError(`cannot read ${archiveFile}: ${reasonOf(error)}`)
  })
  if (!stats.isFile()) throw new PackageError(`cannot read ${archiveFile}: it is not a file`)
  if (stats.size <= ARCHIVE_LIMITS.archiveBytes) return stats.size
  throw new PackageError(`the package is larger than the limit of ${megabytes(ARCHIVE_LIMITS.archiveBytes)}`)
}

async function explained<T>(work: Promise<T>): Promise<T> {
  try {
    return await work
  } catch (error) {
    if (error instanceof PackageError) throw new PackageError(`the package is refused: ${error.message}`)
    if (MACHINE_FAULTS.includes(codeOf(error) ?? '')) throw error
    throw new PackageError(`the package is corrupt (${reasonOf(error)}); pack or download it again`)
  }
}

async function preview(archiveFile: string, manifest: Manifest): Promise<void> {
  const whole = await readArchive(archiveFile, (entry) => void manifest.admit(entry), PREVIEWED_BYTES)
  if (whole) manifest.finish()
}

async function extract(archiveFile: string, folder: string, manifest: Manifest): Promise<string> {
  let open: Sink | undefined
  try {
    await readArchive(archiveFile, (entry) => {
      const place = manifest.admit(entry)
      open = place && write(entry, join(folder, place.path), place.original && join(folder, place.original))
      return open
    })
  } finally {
    open?.close()
  }
  const top = manifest.finish()
  // Every folder first: where letter case is ignored, one link's path could otherwise lead through another link.
  for (const path of manifest.symlinks.keys()) await mkdir(dirname(join(folder, path)), { recursive: true })
  for (const [path, target] of manifest.symlinks) await symlink(target, join(folder, path))
  return top
}

/** Of an entry's mode only "executable" is kept: no owner, no set-user-id. */
function write({ kind, executable }: Entry, path: string, original: string | undefined): Sink | undefined {
  mkdirSync(kind === 'folder' ? path : dirname(path), { recursive: true })
  if (kind === 'folder') return undefined
  rmSync(path, { force: true })
  if (original) {
    linkSync(original, path)
    return undefined
  }
  const descriptor = openSync(path, 'wx', executable ? 0o755 : 0o644)
  let closed = false
  return {
    write: (chunk) => writeFileSync(descriptor, chunk),
    close: () => {
      if (!closed) closeSync(descriptor)
      closed = true
    },
  }
}
