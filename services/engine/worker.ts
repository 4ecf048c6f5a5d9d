import { setMaxListeners } from 'node:events'
import { blobs, executions, leases, resources, sessions } from '../store/index.ts'
import { waitAtMost } from './clock.ts'
import type { Engine } from './engine.ts'
import { FaultLog } from './fault-log.ts'
import { LEASE_MS, LeaseLostError } from './leases.ts'
import { attendResource } from './ledger/attend.ts'
import { forgetDeletedPackages } from './package-cache.ts'
import type { Job } from './queue/queue.ts'
import { attendExecution, Unforeseen } from './run/execution.ts'
import { Slots } from './slots.ts'

const HEARTBEAT_MS = LEASE_MS / 5
/** How long work waits when its wake-up call is lost. */
const SWEEP_MS = 1000
const HOUSEKEEPING_MS = 60 * 60 * 1000
/** For each kind of resource apart, so that slow machines never delay a load balancer. */
const RESOURCES_AT_ONCE = 50
/** A machine keeps its turn for the minutes that it takes to join, mostly waiting, and a burst of pods needs hundreds. */
const MACHINES_AT_ONCE = 500
const CHANCES_PER_EXECUTION = 3

/** Takes jobs from the queue, and looks in the store for those that the queue lost. */
export class Worker {
  readonly #engine: Engine
  readonly #halt = new AbortController()
  readonly #abort = new AbortController()
  readonly #gone = new AbortController()
  readonly #lanes = new Map<Job['lane'], Slots>()
  readonly #jobs = new Map<string, { done: Promise<void>; again: boolean }>()
  readonly #unforeseenErrors = new Map<string, number>()
  readonly #loops: Promise<void>[] = []

  constructor(engine: Engine) {
    this.#engine = engine
    setMaxListeners(0, this.#halt.signal, this.#abort.signal)
  }

  async start(): Promise<void> {
    const engine = this.#engine
    await engine.leases.heartbeat()
    engine.queue.consume((job) => this.#take(job))
    this.#loops.push(
      this.#every(HEARTBEAT_MS, this.#gone.signal, () => engine.leases.heartbeat()),
      this.#every(SWEEP_MS, this.#halt.signal, () => this.#sweep()),
      this.#every(HOUSEKEEPING_MS, this.#halt.signal, () => tidy(engine).then(() => forgetDeletedPackages(engine))),
    )
  }

  /** Hands its work over: what is left goes on wherever a worker next runs. */
  async stop(): Promise<void> {
    const { clock, leases: held, settings } = this.#engine
    this.#halt.abort()
    const jobs = Promise.all([...this.#jobs.values()].map((job) => job.done))
    await waitAtMost(clock, settings.graceMs, jobs)
    this.#abort.abort(new Error('The worker is stopping.'))
    await jobs
    this.#gone.abort()
    await Promise.all(this.#loops)
    await held.retire()
  }

  #lane(name: Job['lane']): Slots {
    if (name === 'execution') return this.#engine.turns
    const lane = this.#lanes.get(name) ?? new Slots(name === 'machine' ? MACHINES_AT_ONCE : RESOURCES_AT_ONCE)
    this.#lanes.set(name, lane)
    return lane
  }

  /** A job that is called for while it runs gets one more turn afterwards, which is never missed and never doubled. */
  async #take(job: Job): Promise<void> {
    const running = this.#jobs.get(job.id)
    if (running) {
      running.again = true
      return
    }
    const entry = { done: Promise.resolve(), again: true }
    this.#jobs.set(job.id, entry)
    entry.done = this.#lane(job.lane).run(async () => {
      const running = this.#engine.metrics.runningJobs.labels(job.lane)
      running.inc()
      while (entry.again && !this.#halt.signal.aborted) {
        entry.again = false
        await this.#attend(job)
      }
      running.dec()
      this.#jobs.delete(job.id)
    })
    await entry.done
  }

  async #attend({ lane, id }: Job): Promise<void> {
    const engine = this.#engine
    const errors = this.#unforeseenErrors.get(id) ?? 0
    try {
      const leaving = { halt: this.#halt.signal, abort: this.#abort.signal }
      if (lane === 'execution') await attendExecution(engine, id, leaving, errors + 1 >= CHANCES_PER_EXECUTION)
      else await attendResource(engine, id, leaving.abort)
      this.#unforeseenErrors.delete(id)
    } catch (error) {
      if (error instanceof Unforeseen) this.#unforeseenErrors.set(id, errors + 1)
      const context = lane === 'execution' ? { execution: id } : { resource: id }
      if (error instanceof LeaseLostError) engine.log.warn(context, error.message)
      else engine.log.error({ ...context, err: error }, 'The job was cut short, and will be taken up again')
    }
  }

  async #sweep(): Promise<void> {
    const { store, leases: held } = this.#engine
    const limit = this.#jobs.size + RESOURCES_AT_ONCE + this.#engine.settings.concurrency
    const jobs: Job[] = [
      ...(await executions.due(store.sql, held.seeker(), limit)).map((id): Job => ({ lane: 'execution', id })),
      ...(await resources.due(store.sql, held.seeker(), limit)).map(({ key, kind }): Job => ({ lane: kind, id: key })),
    ]
    // Only what it can start now: the rest is left for workers that have room.
    for (const job of jobs) if (!this.#jobs.has(job.id) && this.#lane(job.lane).free > 0) void this.#take(job)
  }

  async #every(intervalMs: number, until: AbortSignal, work: () => Promise<void>): Promise<void> {
    const { clock, log } = this.#engine
    const faults = new FaultLog((fault) => log.error(`The worker cannot use the store: ${fault}`))
    while (!until.aborted) {
      await faults.watch(work())
      await clock.sleep(intervalMs, until)
    }
  }
}

async function tidy({ store, clock }: Engine): Promise<void> {
  const longAgo = clock.now() - HOUSEKEEPING_MS
  await store.transaction(async (tx) => {
    await leases.forgetExpired(tx, longAgo)
    await sessions.forgetExpired(tx, clock.now())
    for (const holder of await blobs.abandonedHolders(tx, longAgo)) await blobs.release(tx, holder)
  })
}
