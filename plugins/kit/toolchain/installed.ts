import { findProgram, run } from '../run.ts'
import { AGENT_NODE } from './agent-node.ts'
import { type Binary, hostArchitecture, originOf } from './binaries.ts'
import { standsAlone } from './stands-alone.ts'

/** The copy that this computer already has, if it is the very version and would run on another. */
export async function fromPath(binary: Binary, _scratch: string, signal: AbortSignal): Promise<string> {
  const { versionArgs } = originOf(binary)
  if (!versionArgs) throw new Error(`${binary.name} is never taken from PATH`)
  if (process.platform !== 'linux' || binary.architecture !== hostArchitecture()) {
    throw new Error('programs on PATH are for another platform')
  }
  const isAgentNode = binary.name === 'node' && binary.version === AGENT_NODE.version
  const path = isAgentNode ? AGENT_NODE.path : await findProgram(binary.name)
  if (!path) throw new Error('it is not on PATH')
  if (!(await standsAlone(path, signal))) throw new Error(`${path} needs other files of this computer`)
  const version = /\d+\.\d+\.\d+\S*/.exec(await run(path, versionArgs, { signal }))?.[0]
  if (version !== binary.version) throw new Error(`${path} is version ${version ?? 'unknown'}`)
  return path
}
