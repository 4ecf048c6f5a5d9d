import { Daemon } from '../host/daemon.ts'
import type { MachineRecord } from '../site.ts'

/** Its leader is the `unshare` that waits for the machine's PID 1. When either ends, so does the whole machine. */
export function daemonOf({ id, name }: MachineRecord): Daemon {
  return new Daemon(id, `The machine ${name}`)
}

/** The bridge's end of the machine's link. */
export function portOf({ id }: MachineRecord): string {
  return `m${id.slice(0, 14)}`
}
