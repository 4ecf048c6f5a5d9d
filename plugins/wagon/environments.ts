import { rmSync } from 'node:fs'
import { chmod, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { run, searchPath } from '../kit/run.ts'
import { unlessAborted } from '../kit/shared-reads.ts'
import { type OperationContext, PluginError, type Wagon } from '../sdk/index.ts'
import { isCloudifys, pythonFor } from './fit.ts'

// They are in the temporary folder, since the account that runs them cannot reach the manager's home.

type Environment = { folder: Promise<string>; madeAt: number; users: number }

/** Well before anything that tidies temporary files takes parts of it. */
const LIFE_MS = 24 * 3_600_000
const BUILD_MS = 15 * 60_000
const INSTALL = `umask 022
"$1" -I -m venv "$2" && cd "$2" && shift 2 &&
exec bin/python -I -m pip --isolated --disable-pip-version-check install --quiet --no-cache-dir --no-index --no-deps "$@"`

const environments = new Map<string, Environment>()
const folders = new Set<string>()

process.once('exit', () => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true })
})

async function discard(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true })
  folders.delete(folder)
}

/** Installing a wheel runs none of its code. The result is the manager's, so that no operation changes it for the next. */
async function build(wagon: Wagon): Promise<string> {
  const signal = AbortSignal.timeout(BUILD_MS)
  const { program } = await pythonFor(wagon, signal)
  const folder = await mkdtemp(join(tmpdir(), 'slipway-wagon-'))
  folders.add(folder)
  try {
    await wagon.withWheels((wheels) => {
      const args = ['-c', INSTALL, 'sh', program, folder, ...wheels.filter((wheel) => !isCloudifys(wheel))]
      return run('/bin/sh', args, { signal, env: { PATH: searchPath(), HOME: folder } })
    })
    await chmod(folder, 0o755)
    return folder
  } catch (error) {
    await discard(folder)
    throw new PluginError(
      'invalid',
      `Its wheels cannot be installed: ${(error as Error).message.replace(/^`[^`]*`/, 'pip')}`,
    )
  }
}

export async function withEnvironment<Result>(
  wagon: Wagon,
  { log, signal }: OperationContext,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  for (const [digest, { folder, madeAt, users }] of environments) {
    if (users > 0 || Date.now() - madeAt < LIFE_MS) continue
    environments.delete(digest)
    void folder.then(discard).catch(() => {})
  }
  let environment = environments.get(wagon.digest)
  if (!environment) {
    log('info', "Installing the plugin's wheels")
    environment = { folder: build(wagon), madeAt: Date.now(), users: 0 }
    environments.set(wagon.digest, environment)
    environment.folder.catch(() => environments.delete(wagon.digest))
  }
  environment.users++
  try {
    return await work(await unlessAborted(environment.folder, signal))
  } finally {
    environment.users--
  }
}
