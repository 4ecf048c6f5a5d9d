import { readFile } from 'node:fs/promises'
import { hostname } from 'node:os'
import { z } from 'zod'
import { ifPresent } from './files.ts'

export const HostId = z.object({ id: z.string(), name: z.string() })
export type HostId = z.infer<typeof HostId>

/** This computer, across reboots and changes of name. Only a container tends to have no machine id. */
export async function thisHost(): Promise<HostId> {
  const machineId = await ifPresent(readFile('/etc/machine-id', 'utf8'))
  return { id: machineId?.trim() || hostname(), name: hostname() }
}
