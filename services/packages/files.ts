import { readFile, stat } from 'node:fs/promises'
import { isAbsolute, relative, sep } from 'node:path'
import { LIMITS } from '../dsl/limits.ts'
import { PackageError, reasonOf } from './errors.ts'

export function decode(bytes: Uint8Array): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
}

/** Reads a blueprint or an input file. A failure's message is only the reason: the caller knows what it was after. */
export async function readText(path: string): Promise<string> {
  try {
    if ((await stat(path)).size <= LIMITS.fileSize) return decode(await readFile(path))
  } catch (error) {
    throw new PackageError(reasonOf(error))
  }
  throw new PackageError(`it is larger than the limit of ${megabytes(LIMITS.fileSize)}`)
}

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MB`
}

export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path)
  return route.split(sep)[0] !== '..' && !isAbsolute(route)
}

/** What Finder and Explorer leave in folders and archives. */
export function isLitter(name: string): boolean {
  return /^(?:\._.*|__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini)$/is.test(name)
}
