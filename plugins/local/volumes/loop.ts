import { constants, open } from 'node:fs/promises'
import { type Call, tool } from '../host/call.ts'
import { hasCode } from '../host/files.ts'

export type Loop = {
  path: string
  /** It was released while open, and goes once it is closed. Its number may then be given to any other file. */
  leaving: boolean
}

/** Asks the kernel, so that there is no record that a crash or a reboot could make wrong. */
export async function loopOf(file: string, call: Call): Promise<Loop | undefined> {
  const line = await tool(call, ['losetup', '--associated', file, '--noheadings', '--raw', '--output=NAME,AUTOCLEAR'])
  const [path, autoclear] = line.split(/\s/)
  return path ? { path, leaving: autoclear === '1' } : undefined
}

export async function createLoop(file: string, call: Call): Promise<Loop> {
  return { path: (await tool(call, ['losetup', '--find', '--show', file])).trim(), leaving: false }
}

/** Sees into every mount namespace: the kernel refuses an exclusive open of a device that is mounted anywhere. */
export async function isMounted({ path }: Loop): Promise<boolean> {
  try {
    await (await open(path, constants.O_RDONLY | constants.O_EXCL)).close()
    return false
  } catch (error) {
    if (hasCode(error, 'EBUSY')) return true
    throw error
  }
}
