import { join } from 'node:path'
import { findProgram, run } from '../run.ts'
import { type Binary, originOf } from './binaries.ts'

const PLATFORMS = { amd64: 'linux-64', arm64: 'linux-aarch64' }

export async function fromCondaForge(binary: Binary, scratch: string, signal: AbortSignal): Promise<string> {
  const { condaPackage } = originOf(binary)
  if (!condaPackage) throw new Error("conda-forge's build does not stand alone")
  const micromamba = await findProgram('micromamba')
  if (!micromamba) throw new Error('conda-forge needs micromamba, which is not on PATH')
  const prefix = join(scratch, 'conda')
  const channel = ['--override-channels', '-c', 'conda-forge', '--platform', PLATFORMS[binary.architecture]]
  const spec = `${condaPackage}==${binary.version}`
  await run(micromamba, ['create', '--yes', '--quiet', '--no-deps', '--prefix', prefix, ...channel, spec], { signal })
  return join(prefix, 'bin', binary.name)
}
