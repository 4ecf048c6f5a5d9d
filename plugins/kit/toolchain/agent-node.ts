import { delimiter, join } from 'node:path'
import { compareVersions } from '../../sdk/release.ts'
import { isProgram, run, searchPath } from '../run.ts'
import { standsAlone } from './stands-alone.ts'

type Node = { path: string; version: string }

const OLDEST = '20.19.0'
const PATIENCE_MS = 10_000

const RUNNING: Node = { path: process.execPath, version: process.versions.node }

/** As conda-forge's and Debian's do. */
const sharesLibraries = Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith('node_shared') && String(value) === 'true',
)

/** The first Node on PATH that would run on another computer. */
export async function findPortableNode(): Promise<Node | undefined> {
  const signal = AbortSignal.timeout(PATIENCE_MS)
  for (const folder of searchPath().split(delimiter)) {
    const path = join(folder, 'node')
    if (!(await isProgram(path)) || !(await standsAlone(path, signal))) continue
    const [version] = /\d+\.\d+\.\d+/.exec(await run(path, ['--version'], { signal }).catch(() => '')) ?? []
    if (version && compareVersions(version, OLDEST) >= 0) return { path, version }
  }
  return undefined
}

/** What a new cluster's agent runs on. Where this computer has a Node to copy, none needs to be downloaded. */
export const AGENT_NODE: Node = (sharesLibraries && (await findPortableNode().catch(() => undefined))) || RUNNING
