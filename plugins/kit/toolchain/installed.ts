import { open } from 'node:fs/promises'
import { findProgram, run } from '../run.ts'
import { type Binary, hostArchitecture, originOf } from './binaries.ts'

const BASE_LIBRARY = /^(linux-vdso|ld-linux[\w-]*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so/

/** The copy that this computer already has, if it is the very version and would run on another. */
export async function fromPath(binary: Binary, _scratch: string, signal: AbortSignal): Promise<string> {
  const { versionArgs } = originOf(binary)
  if (!versionArgs) throw new Error(`${binary.name} is never taken from PATH`)
  if (process.platform !== 'linux' || binary.architecture !== hostArchitecture()) {
    throw new Error('programs on PATH are for another platform')
  }
  const isRunningNode = binary.name === 'node' && binary.version === process.versions.node
  const path = isRunningNode ? process.execPath : await findProgram(binary.name)
  if (!path) throw new Error('it is not on PATH')
  if (!(await standsAlone(path, signal))) throw new Error(`${path} needs other files of this computer`)
  const version = /\d+\.\d+\.\d+\S*/.exec(await run(path, versionArgs, { signal }))?.[0]
  if (version !== binary.version) throw new Error(`${path} is version ${version ?? 'unknown'}`)
  return path
}

/** Rules out version managers' shims, and builds that share libraries with their distribution. */
async function standsAlone(path: string, signal: AbortSignal): Promise<boolean> {
  if (!(await isElf(path))) return false
  // ldd fails on a static program.
  const needs = await run('ldd', [path], { signal }).catch(() => '')
  return needs
    .split('\n')
    .filter((line) => line.includes('.so'))
    .every((line) => BASE_LIBRARY.test(line.trim().replace(/^\/lib(64)?\//, '')))
}

async function isElf(path: string): Promise<boolean> {
  const file = await open(path)
  try {
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, 0)
    return buffer.toString('latin1') === '\x7fELF'
  } finally {
    await file.close()
  }
}
