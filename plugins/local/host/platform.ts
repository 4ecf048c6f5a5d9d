import { hostArchitecture } from '../../kit/toolchain/index.ts'
import { type Architecture, PluginError } from '../../sdk/index.ts'

/** Machines share the host's kernel, and so its processor. */
export function architecture(): Architecture {
  const found = hostArchitecture()
  if (process.platform === 'linux' && found) return found
  throw new PluginError(
    'denied',
    `The local cloud needs Linux on amd64 or arm64, and this is ${process.platform} on ${process.arch}. Use a Linux virtual machine.`,
  )
}

export function requireRoot(): void {
  if (process.getuid?.() !== 0) throw new PluginError('denied', 'The local cloud needs root. Run Slipway with sudo.')
}
