import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { PluginError } from '../../sdk/index.ts'
import type { Cgroup } from './cgroup-layout.ts'
import { hasCode, ifPresent } from './files.ts'
import { sendSignal } from './process.ts'
import { waitFor } from './wait.ts'

const EMPTY_WITHIN_MS = 60_000

export async function createCgroup(cgroup: Cgroup): Promise<void> {
  for (const folder of leaderFolders(cgroup)) await mkdir(folder, { recursive: true })
  if (cgroup.version === 2) return
  // A new cpuset has no processors, and takes no process until it has.
  const cpuset = controllerFolder(cgroup, 'cpuset')
  for (const file of ['cpuset.cpus', 'cpuset.mems']) {
    await control(cpuset, file, await readFile(join(dirname(cpuset), file), 'utf8'))
  }
}

export async function joinCgroup(cgroup: Cgroup, pid: number): Promise<void> {
  for (const folder of leaderFolders(cgroup)) await control(folder, 'cgroup.procs', pid)
}

/** Kills everything in a cgroup and below it, and removes it. */
export async function destroyCgroup(cgroup: Cgroup, signal: AbortSignal): Promise<void> {
  const tops = cgroup.version === 2 ? [cgroup.path] : leaderFolders(cgroup)
  const sweepAll = async (): Promise<boolean> => (await Promise.all(tops.map(sweep))).every(Boolean)
  if (!(await waitFor(sweepAll, EMPTY_WITHIN_MS, signal))) {
    throw new PluginError('transient', `Processes in ${tops[0]} were killed, but have not ended.`)
  }
}

/** Where a controller's settings for a machine are. On version 2, that is beside its leader: see `leaderFolders`. */
export function controllerFolder(cgroup: Cgroup, controller: string): string {
  if (cgroup.version === 2) return join(cgroup.path, 'machine')
  const folder = cgroup.folders.find(({ controllers }) => controllers.includes(controller))
  if (!folder) throw new Error(`The cgroup has no ${controller} controller.`)
  return folder.path
}

/** Writes a control file. One that the kernel does not have is ENOENT. */
export function control(folder: string, file: string, value: string | number): Promise<void> {
  return writeFile(join(folder, file), String(value), { flag: 'r+' })
}

/** Version 2 allows processes only in leaves, so a leader has one to itself. */
function leaderFolders(cgroup: Cgroup): string[] {
  return cgroup.version === 2 ? [join(cgroup.path, 'leader')] : cgroup.folders.map(({ path }) => path)
}

/** One pass of killing and removing. Tells whether the folder is gone. */
async function sweep(folder: string): Promise<boolean> {
  const entries = await ifPresent(readdir(folder, { withFileTypes: true }))
  if (!entries) return true
  const pids = (await ifPresent(readFile(join(folder, 'cgroup.procs'), 'utf8'))) ?? ''
  // A process outside our PID namespace is listed as 0, which to kill(2) would mean our own process group.
  for (const pid of pids.split('\n').map(Number)) if (pid > 0) sendSignal(pid, 'SIGKILL')
  // On version 1, a paused container dies only once it is thawed.
  if (entries.some(({ name }) => name === 'freezer.state')) await ifPresent(control(folder, 'freezer.state', 'THAWED'))
  await Promise.all(entries.filter((entry) => entry.isDirectory()).map(({ name }) => sweep(join(folder, name))))
  try {
    await ifPresent(rmdir(folder))
    return true
  } catch (error) {
    if (hasCode(error, 'EBUSY')) return false
    throw error
  }
}
