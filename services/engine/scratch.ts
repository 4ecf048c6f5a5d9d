import { mkdir, mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Surroundings } from './engine.ts'

/** Gives `work` an empty folder, and removes it afterwards. */
export async function withScratch<Result>(
  engine: Surroundings,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const parent = join(engine.settings.workDir, 'scratch')
  await mkdir(parent, { recursive: true })
  const folder = await mkdtemp(join(parent, 'work-'))
  try {
    return await work(folder)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}
