import { PluginError } from '../sdk/index.ts'

export const MIB = 2 ** 20
export const GIB = 2 ** 30

/** The whole GiB that hold so many bytes. */
export const gibFor = (bytes: number): number => Math.ceil(bytes / GIB)

/** It passes, since the detachment may be under way. */
export function stillAttached(volume: string, machine: string): PluginError {
  return new PluginError('transient', `The volume ${volume} is still attached to ${machine}.`)
}
