import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { unpack } from '../packages/index.ts'
import { blobs } from '../store/index.ts'
import type { Surroundings } from './engine.ts'
import { withScratch } from './scratch.ts'

const cacheOf = (engine: Surroundings): string => join(engine.settings.workDir, 'packages')

const folderOf = (engine: Surroundings, digest: string): string => join(cacheOf(engine), digest)

/** The root folder of a stored package on this computer. It is unpacked from the store on first use. */
export async function packageRoot(engine: Surroundings, digest: string): Promise<string> {
  const folder = folderOf(engine, digest)
  if (!existsSync(folder)) {
    await withScratch(engine, async (scratch) => {
      const archive = join(scratch, 'archive')
      const ready = join(scratch, 'ready')
      await writeFile(archive, blobs.read(engine.store.sql, digest))
      await mkdir(ready)
      await writeFile(join(ready, 'root'), relative(ready, await unpack(archive, join(ready, 'files'))))
      await mkdir(cacheOf(engine), { recursive: true })
      await rename(ready, folder).catch((error: unknown) => {
        // Another operation may have got there first.
        if (!existsSync(folder)) throw error
      })
    })
  }
  return join(folder, await readFile(join(folder, 'root'), 'utf8'))
}

export function forgetPackage(engine: Surroundings, digest: string): Promise<void> {
  return rm(folderOf(engine, digest), { recursive: true, force: true })
}

/** Removes the copies of what the store no longer has: plugins, and blueprints that another process deleted. */
export async function forgetDeletedPackages(engine: Surroundings): Promise<void> {
  if (!existsSync(cacheOf(engine))) return
  for (const digest of (await readdir(cacheOf(engine))).filter((name) => /^[\da-f]{64}$/.test(name))) {
    if ((await blobs.sizeOf(engine.store.sql, digest)) === undefined) await forgetPackage(engine, digest)
  }
}
