import { mkdir, open, readFile, rename } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { setting } from './settings.ts'

export const homeDir = (): string => resolve(setting('SLIPWAY_HOME') ?? join(homedir(), '.slipway'))

export const cacheDir = (): string => resolve(setting('SLIPWAY_CACHE') ?? join(homedir(), '.cache/slipway'))

export const inHome = (...path: string[]): string => join(homeDir(), ...path)

export async function makeHome(): Promise<void> {
  await mkdir(homeDir(), { recursive: true, mode: 0o700 })
}

export async function readIfThere(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined
    throw error
  })
}

/** Writes a file beside `file` that only its owner can read, and has it on disk. */
export async function draftOf(file: string, text: string): Promise<string> {
  const draft = `${file}.${process.pid}.draft`
  const handle = await open(draft, 'w', 0o600)
  try {
    await handle.writeFile(text)
    await handle.sync()
  } finally {
    await handle.close()
  }
  return draft
}

export async function syncFolderOf(file: string): Promise<void> {
  if (process.platform === 'win32') return
  const folder = await open(dirname(file))
  await folder.sync().finally(() => folder.close())
}

/** Replaces a file whole or not at all, and durably. Only its owner can read it. */
export async function writePrivate(file: string, text: string): Promise<void> {
  await rename(await draftOf(file, text), file)
  await syncFolderOf(file)
}
