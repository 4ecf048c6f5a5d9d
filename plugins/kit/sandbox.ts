import { randomInt } from 'node:crypto'
import {
  chmodSync,
  chownSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmdirSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { readdir } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { run, searchPath } from './run.ts'

export type Account = { uid: number; gid: number }

/** By a path that may have folders. */
export type Files = Record<string, string | Uint8Array>

export type Sandbox = {
  folder: string
  /** Undefined when the manager is not root, and so has no account to give but its own. */
  account: Account | undefined
  /** The manager's own holds its keys and passwords, so only what SLIPWAY_PASS_ENV names is passed on. */
  env: NodeJS.ProcessEnv
}

const NOBODY = 65534
/** Ids that no distribution gives out: far up, or in a container that maps only the first 65,536, a small gap. */
const FREE_GROUPS = { anywhere: [1_879_048_192, 2_147_352_575], confined: [60_578, 61_183] } as const

const groupsInUse = new Set<number | undefined>()

/**
 * Every run is `nobody`, so that one script can stop what another started, and has a group of its own. Linux then keeps
 * its environment, its memory and its folder from all the others.
 */
export function newAccount(): Account | undefined {
  if (process.getuid?.() !== 0) return undefined
  const isConfined = process.platform === 'linux' && !readFileSync('/proc/self/gid_map', 'utf8').includes('4294967295')
  const [first, last] = isConfined ? FREE_GROUPS.confined : FREE_GROUPS.anywhere
  for (
    let gid = first + randomInt(last - first), tries = last - first;
    tries > 0;
    tries--, gid = gid < last ? gid + 1 : first
  ) {
    if (!groupsInUse.has(gid)) return { uid: NOBODY, gid }
  }
  throw new Error('Too many scripts run here at once.')
}

function passedOn(): NodeJS.ProcessEnv {
  const names: string[] = process.env.SLIPWAY_PASS_ENV?.match(/[^\s,]+/g) ?? []
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => names.includes(name)))
}

/** `account` may enter it and write there, and no other run may. */
export function newFolder(account: Account | undefined): string {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-run-'))
  if (account) {
    chownSync(folder, 0, account.gid)
    chmodSync(folder, 0o770)
  }
  return folder
}

/** Hands over all that the folder holds. `chown` follows no link out of it, as a recursive `readdir` would. */
export async function handOver(folder: string, account: Account | undefined, signal: AbortSignal): Promise<void> {
  if (!account) return
  const paths = (await readdir(folder)).map((name) => join(folder, name))
  if (paths.length > 0) await run('chown', ['-hRP', String(account.uid), ...paths], { signal })
}

/** Gives other people's code a folder with these files in it. The calls are few and small, and cost less unqueued. */
export async function inSandbox<Result>(files: Files, work: (sandbox: Sandbox) => Promise<Result>): Promise<Result> {
  const account = newAccount()
  const folder = newFolder(account)
  groupsInUse.add(account?.gid)
  try {
    for (const [name, content] of Object.entries(files)) {
      const file = join(folder, name)
      if (name.includes('/')) mkdirSync(dirname(file), { recursive: true })
      writeFileSync(file, content)
      // Whatever the umask is. The folder is what keeps others out.
      for (let path = file; path !== folder; path = dirname(path)) chmodSync(path, 0o755)
    }
    return await work({ folder, account, env: { PATH: searchPath(), HOME: folder, LANG: 'C.UTF-8', ...passedOn() } })
  } finally {
    await removeFolder(folder, Object.keys(files))
    groupsInUse.delete(account?.gid)
  }
}

/** Node's own recursive removal can be led out of a tree by a process that swaps a folder for a link. `rm` cannot. */
export async function removeFolder(folder: string, names: string[] = []): Promise<void> {
  try {
    for (const name of names) if (!name.includes('/')) unlinkSync(join(folder, name))
    rmdirSync(folder)
  } catch {
    await run('rm', ['-rf', '--', folder], { signal: AbortSignal.timeout(60_000) }).catch(() => {})
  }
}
