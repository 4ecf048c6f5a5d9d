import { open, rename, stat } from 'node:fs/promises'
import { dirname } from 'node:path'

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code))
}

/** Turns "no such file" into undefined, and nothing else: any other failure means that we cannot tell. */
export async function ifPresent<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation
  } catch (error) {
    // /proc and cgroups have their own words for a file whose subject went away after it was opened.
    if (hasCode(error, 'ENOENT', 'ESRCH', 'ENODEV')) return undefined
    throw error
  }
}

export async function exists(path: string): Promise<boolean> {
  return (await ifPresent(stat(path))) !== undefined
}

/** Replaces a file all at once, and durably. The caller keeps other writers out. */
export async function writeDurably(path: string, text: string): Promise<void> {
  const draft = await open(`${path}.draft`, 'w', 0o600)
  try {
    await draft.writeFile(text)
    await draft.sync()
  } finally {
    await draft.close()
  }
  await rename(`${path}.draft`, path)
  const folder = await open(dirname(path))
  await folder.sync().finally(() => folder.close())
}
