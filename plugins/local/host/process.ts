import { readFile } from 'node:fs/promises'
import { z } from 'zod'
import { hasCode, ifPresent } from './files.ts'

/** Names one process for ever, which a pid alone does not. */
export const ProcessId = z.object({ pid: z.int(), startTime: z.string(), boot: z.string() })
export type ProcessId = z.infer<typeof ProcessId>

/** Undefined when no live process has that pid. */
export async function identify(pid: number): Promise<ProcessId | undefined> {
  const stat = await ifPresent(readFile(`/proc/${pid}/stat`, 'utf8'))
  // The program's name, in brackets, may hold spaces and brackets of its own.
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? []
  const [state, startTime] = [fields[0], fields[19]]
  if (!startTime || state === 'Z' || state === 'X') return undefined
  return { pid, startTime, boot: (await readFile('/proc/sys/kernel/random/boot_id', 'utf8')).trim() }
}

export async function isAlive({ pid, startTime, boot }: ProcessId): Promise<boolean> {
  const now = await identify(pid)
  return now?.startTime === startTime && now.boot === boot
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal)
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error
  }
}
