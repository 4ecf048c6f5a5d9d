import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { artifactPath, DEFAULT_VERSIONS, hostArchitecture, obtain } from '../../plugins/kit/toolchain/index.ts'

export const cacheDir = process.env.SLIPWAY_CACHE ?? join(homedir(), '.cache/slipway')

/** The slow tests upgrade from this. */
export const EARLIER_KUBERNETES = '1.33.4'

/** The path of a binary of the toolchain. */
export async function binary(name: keyof typeof DEFAULT_VERSIONS, version = DEFAULT_VERSIONS[name]): Promise<string> {
  const host = { cacheDir, stateDir: tmpdir(), progress: () => {} }
  const wanted = { name, version, architecture: hostArchitecture() }
  return artifactPath(host, (await obtain(wanted, host, new AbortController().signal)).sha256)
}
