import { copyFile, mkdir } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { BINARIES } from '../kit/bootstrap/index.ts'
import { findProgram } from '../kit/run.ts'
import { artifactPath, binaryRequirement, DEFAULT_VERSIONS, hostArchitecture, obtain } from '../kit/toolchain/index.ts'
import type { Architecture, Host, Requirement } from '../sdk/index.ts'

/** What a cluster of this computer's own architecture is built from, and the client for it. */
export function requirements(host: Host): Requirement[] {
  const architecture = hostArchitecture()
  if (!architecture || process.platform !== 'linux') return []
  const binaries = Object.values(BINARIES).flat()
  return [
    ...binaries.map((name) => binaryRequirement({ name, version: DEFAULT_VERSIONS[name], architecture }, host)),
    kubectl(architecture, host),
  ]
}

function kubectl(architecture: Architecture, host: Host): Requirement {
  // Asked only when it is needed, since an account may have no home.
  const folder = (): string => (process.getuid?.() === 0 ? '/usr/local/bin' : join(homedir(), '.local/bin'))
  return {
    name: 'kubectl',
    check: async () =>
      (await findProgram('kubectl')) ? undefined : `kubectl is not on PATH. It would go into ${folder()}.`,
    async fix(signal) {
      const { sha256 } = await obtain(
        { name: 'kubectl', version: DEFAULT_VERSIONS.kubectl, architecture },
        host,
        signal,
      )
      await mkdir(folder(), { recursive: true })
      await copyFile(artifactPath(host, sha256), join(folder(), 'kubectl'))
    },
  }
}
