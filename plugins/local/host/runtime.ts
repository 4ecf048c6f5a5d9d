import { mkdir, rm } from 'node:fs/promises'
import { join } from 'node:path'

/** Holds what is void after a reboot. Its paths are short enough for a Unix socket, which the state folder's are not. */
export const RUNTIME_ROOT = '/run/slipway'

export function runtimePath(id: string, file = ''): string {
  return join(RUNTIME_ROOT, id, file)
}

export async function makeRuntimeFolder(id: string): Promise<void> {
  await mkdir(runtimePath(id), { recursive: true, mode: 0o700 })
}

export async function removeRuntimeFolder(id: string): Promise<void> {
  await rm(runtimePath(id), { recursive: true, force: true })
}
