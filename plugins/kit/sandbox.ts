import { chmodSync, chownSync, mkdirSync, mkdtempSync, rmdirSync, unlinkSync, writeFileSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { type Account, withAccount } from './accounts.ts'
import { run, searchPath } from './run.ts'

/** By a path that may have folders. */
export type Files = Record<string, string | Uint8Array>

type Sandbox = {
  folder: string
  /** Undefined when the manager is not root, and so has no account to give but its own. */
  account: Account | undefined
  /** The manager's own holds its keys and passwords, so only what SLIPWAY_PASS_ENV names is passed on. */
  env: NodeJS.ProcessEnv
}

/** Most versions of macOS have no C.UTF-8, and Ansible does not start in a locale that is missing. */
export const UTF8_LOCALE = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8'

const REMOVAL_MS = 60_000

function environmentIn(folder: string, account: Account | undefined): NodeJS.ProcessEnv {
  const names: string[] = process.env.SLIPWAY_PASS_ENV?.match(/[^\s,]+/g) ?? []
  // Under a read-only root it may be the only place to write in. Root's own may be closed to another account.
  if (!account) names.push('TMPDIR')
  const passedOn = Object.entries(process.env).filter(([name]) => names.includes(name))
  return { PATH: searchPath(), HOME: folder, LANG: UTF8_LOCALE, ...Object.fromEntries(passedOn) }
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
export function inSandbox<Result>(files: Files, work: (sandbox: Sandbox) => Promise<Result>): Promise<Result> {
  return withAccount(async (account) => {
    const folder = newFolder(account)
    try {
      for (const [name, content] of Object.entries(files)) {
        const file = join(folder, name)
        if (name.includes('/')) mkdirSync(dirname(file), { recursive: true })
        writeFileSync(file, content)
        // Whatever the umask is. The folder is what keeps others out.
        for (let path = file; path !== folder; path = dirname(path)) chmodSync(path, 0o755)
      }
      return await work({ folder, account, env: environmentIn(folder, account) })
    } finally {
      await removeFolder(folder, Object.keys(files))
    }
  })
}

/** Node's own recursive removal can be led out of a tree by a process that swaps a folder for a link. `rm` cannot. */
export async function removeFolder(folder: string, names: string[] = []): Promise<void> {
  try {
    for (const name of names) if (!name.includes('/')) unlinkSync(join(folder, name))
    rmdirSync(folder)
  } catch {
    const tryTo = (program: string, ...args: string[]): Promise<boolean> =>
      run(program, args, { signal: AbortSignal.timeout(REMOVAL_MS) }).then(
        () => true,
        () => false,
      )
    if ((await tryTo('rm', '-rf', '--', folder)) || process.getuid?.() === 0) return
    // Only root can empty a folder that a script has made read-only.
    await tryTo('chmod', '-R', 'u+rwx', folder)
    await tryTo('rm', '-rf', '--', folder)
  }
}
