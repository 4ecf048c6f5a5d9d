import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { open, readFile, rm } from 'node:fs/promises'
import { z } from 'zod'
import { findProgram } from '../../kit/run.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Call } from './call.ts'
import { createCgroup, destroyCgroup, joinCgroup } from './cgroup.ts'
import { Cgroup, placeCgroup, readCgroupFacts } from './cgroup-layout.ts'
import { ifPresent, writeDurably } from './files.ts'
import { identify, isAlive, ProcessId } from './process.ts'
import { makeRuntimeFolder, runtimePath } from './runtime.ts'
import { waitFor } from './wait.ts'

export type Launch = { command: [string, ...string[]]; env?: Record<string, string> }

const DaemonRecord = z.object({ cgroup: Cgroup, leader: ProcessId.optional() })
type DaemonRecord = z.infer<typeof DaemonRecord>

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'
const READY_WITHIN_MS = 120_000

/** The processes of one resource: a leader and its offspring, in a cgroup of their own. They outlive us. */
export class Daemon {
  readonly #id: string
  readonly #title: string

  constructor(id: string, title: string) {
    this.#id = id
    this.#title = title
  }

  async running(): Promise<{ pid: number; cgroup: Cgroup } | undefined> {
    const record = await this.#read()
    return record?.leader && (await isAlive(record.leader))
      ? { pid: record.leader.pid, cgroup: record.cgroup }
      : undefined
  }

  /** Starts afresh. `prepare` is given the new cgroup while that is still empty. */
  async start(call: Call, prepare: (cgroup: Cgroup) => Promise<Launch>): Promise<void> {
    await this.stop(call)
    const cgroup = placeCgroup(`slipway-${this.#id}`, await readCgroupFacts())
    await makeRuntimeFolder(this.#id)
    await this.#write({ cgroup })
    await createCgroup(cgroup)

    const { child, pid } = await this.#spawnHeld(await prepare(cgroup), call)
    try {
      await joinCgroup(cgroup, pid)
      await this.#write({ cgroup, leader: await identify(pid) })
      child.stdin?.write('go\n')
    } finally {
      child.stdin?.end()
    }
  }

  /** Waits until `isReady`, and fails with the end of the daemon's output if it stops first. */
  async awaitReady(call: Call, isReady: () => Promise<boolean>): Promise<void> {
    const probe = async (): Promise<boolean> => {
      if (!(await this.running())) throw await this.#failure('stopped while starting')
      return isReady()
    }
    if (!(await waitFor(probe, READY_WITHIN_MS, call.signal))) {
      throw await this.#failure(`is not ready after ${READY_WITHIN_MS / 1000} s`)
    }
  }

  async stop(call: Call): Promise<void> {
    const record = await this.#read()
    if (!record) return
    await destroyCgroup(record.cgroup, call.signal)
    await rm(runtimePath(this.#id, 'daemon.json'))
  }

  /** The process waits for a line from us before it becomes the daemon. If we die before it is on record, it ends. */
  async #spawnHeld(
    { command: [name, ...args], env }: Launch,
    call: Call,
  ): Promise<{ child: ChildProcess; pid: number }> {
    const program = await findProgram(name)
    if (!program) throw new PluginError('denied', `${name} is not installed. Run \`slipway doctor --fix\`.`)
    const dropLocks = call.locks.map((_, index) => `${index + 3}<&-`).join(' ')
    const log = await open(runtimePath(this.#id, 'log'), 'w', 0o600)
    try {
      const child = spawn('/bin/sh', ['-c', `read -r _ && exec "$@" </dev/null ${dropLocks}`, 'sh', program, ...args], {
        cwd: '/',
        env: { PATH: SYSTEM_PATH, ...env },
        detached: true,
        stdio: ['pipe', log.fd, log.fd, ...call.locks],
      })
      await once(child, 'spawn')
      if (!child.pid) throw new Error(`${this.#title} did not start.`)
      // If it dies early, awaitReady says so.
      child.stdin?.on('error', () => {})
      child.unref()
      return { child, pid: child.pid }
    } finally {
      await log.close()
    }
  }

  async #failure(what: string): Promise<PluginError> {
    const log = (await ifPresent(readFile(runtimePath(this.#id, 'log'), 'utf8')))?.trim().slice(-1000)
    return new PluginError('transient', `${this.#title} ${what}${log ? `: ${log}` : '.'}`)
  }

  async #read(): Promise<DaemonRecord | undefined> {
    const text = await ifPresent(readFile(runtimePath(this.#id, 'daemon.json'), 'utf8'))
    return text === undefined ? undefined : DaemonRecord.parse(JSON.parse(text))
  }

  #write(record: DaemonRecord): Promise<void> {
    return writeDurably(runtimePath(this.#id, 'daemon.json'), JSON.stringify(record))
  }
}
