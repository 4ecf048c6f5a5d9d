// Workers, a store, a queue and a cloud, with everything that can go wrong between them.
import { pino } from 'pino'
import { PluginError } from '../../plugins/sdk/index.ts'
import { createEngine, type Engine } from '../../services/engine/engine.ts'
import { LEASE_MS } from '../../services/engine/leases.ts'
import type { Job, Queue } from '../../services/engine/queue/queue.ts'
import { Worker } from '../../services/engine/worker.ts'
import type { Store } from '../../services/store/index.ts'
import { pluginsWith, SETTINGS } from '../support/rig.ts'
import { Cloud } from './cloud.ts'
import { cloudPlugin, coreWithoutSsh, type Wire } from './plugins.ts'
import { Dice, Time } from './time.ts'

/** How often each fault strikes, at each commit or call, before a seed's own storminess is applied. */
const ODDS = {
  'crash at a commit': 0.01,
  'crash at a call': 0.03,
  freeze: 0.006,
  'failed commit': 0.004,
  'lost reply to a commit': 0.004,
  'lost wake-up': 0.2,
  'lost reply': 0.06,
  'late call': 0.05,
  throttle: 0.05,
  'no capacity': 0.1,
}

export type Fault = keyof typeof ODDS
export const FAULTS = Object.keys(ODDS) as Fault[]
const LATEST_CALL_MS = 3 * LEASE_MS

const log = pino({ level: 'silent' })
const forever = () => new Promise<never>(() => {})

type Process = { name: string; isDead: boolean; frozenUntil: number; attend?: (job: Job) => Promise<void> }

export class World {
  readonly dice: Dice
  readonly time = new Time()
  readonly cloud: Cloud
  /** The manager that the user and the provider talk to. It has no faults of its own. */
  readonly manager: Engine
  readonly struck = new Map<Fault, number>()
  readonly history: string[] = []
  isStormy = true
  /** By when every call that has been sent will have landed, and every frozen worker woken. */
  quietAt = 0
  readonly #store: Store
  readonly #storminess: number
  readonly #processes = new Set<Process>()
  #started = 0

  constructor(seed: number, store: Store) {
    this.dice = new Dice(seed)
    const { chance, pick, between } = this.dice
    const traits = { hasIdempotencyTokens: chance(0.3), visibilityDelayMs: pick([0, 1000, 4000]) }
    this.cloud = new Cloud(traits, this.time.now, () => between(0, traits.visibilityDelayMs))
    this.#storminess = pick([0.3, 1, 1, 2])
    this.#store = store
    const manager = { name: 'manager', isDead: false, frozenUntil: 0 }
    this.manager = this.#engine(manager, store, async (_request, effect) => effect())
    for (let workers = between(1, 2); workers > 0; workers--) this.#startWorker()
  }

  note(what: string) {
    this.history.push(`${new Date(this.time.now()).toISOString().slice(11, 23)} ${what}`)
  }

  #strikes(fault: Fault, where: string): boolean {
    if (!this.isStormy || !this.dice.chance(ODDS[fault] * this.#storminess)) return false
    this.struck.set(fault, (this.struck.get(fault) ?? 0) + 1)
    this.note(`${where}: ${fault}`)
    return true
  }

  #startWorker() {
    const process = { name: `worker ${++this.#started}`, isDead: false, frozenUntil: 0 }
    this.#processes.add(process)
    const store: Store = {
      ...this.#store,
      transaction: (work) => this.#commit(process, () => this.#store.transaction(work)),
    }
    const worker = new Worker(this.#engine(process, store, (request, effect) => this.#call(process, request, effect)))
    worker.start().catch(() => this.#crash(process))
  }

  #crash(process: Process) {
    process.isDead = true
    if (this.#processes.delete(process)) this.time.after(this.dice.between(100, 5000), () => this.#startWorker())
  }

  /** A dead process never goes on from here, and a frozen one not yet. */
  async #resume(process: Process) {
    while (process.frozenUntil > this.time.now()) await this.time.sleep(process.frozenUntil - this.time.now())
    if (process.isDead) await forever()
  }

  async #hazard(process: Process, crash: Fault) {
    await this.#resume(process)
    if (this.#strikes(crash, process.name)) this.#crash(process)
    else if (this.#strikes('freeze', process.name)) {
      process.frozenUntil = this.time.now() + this.dice.between(LEASE_MS / 2, 2 * LEASE_MS)
      this.quietAt = Math.max(this.quietAt, process.frozenUntil + 1000)
    }
    await this.#resume(process)
  }

  async #commit<T>(process: Process, transaction: () => Promise<T>): Promise<T> {
    await this.time.sleep(this.dice.between(0, 10))
    await this.#hazard(process, 'crash at a commit')
    if (this.#strikes('failed commit', process.name)) throw new Error('The connection to the store broke.')
    const result = await transaction()
    await this.#hazard(process, 'crash at a commit')
    if (this.#strikes('lost reply to a commit', process.name)) throw new Error('The connection to the store broke.')
    return result
  }

  async #call<T>(process: Process, request: string, effect: () => T): Promise<T> {
    const where = `${process.name}, ${request}`
    await this.#hazard(process, 'crash at a call')
    if (this.#strikes('throttle', where)) throw new PluginError('transient', 'Slow down.', { retryAfterMs: 1000 })
    if (request === 'create machine' && this.#strikes('no capacity', where))
      throw new PluginError('capacity', 'Sold out.')

    // Once sent, a request lands whatever becomes of its sender.
    const isLate = this.#strikes('late call', where)
    const travelMs = isLate ? this.dice.between(2000, LATEST_CALL_MS) : this.dice.between(10, 300)
    this.quietAt = Math.max(this.quietAt, this.time.now() + travelMs)
    const reply = this.time.sleep(travelMs).then(() => {
      const result = effect()
      this.note(`${where}: landed ${JSON.stringify([result ?? []].flat().map((thing) => thing.id))}`)
      return result
    })
    reply.catch(() => {})
    await this.#hazard(process, 'crash at a call')

    await this.time.sleep(isLate ? 2000 : travelMs)
    await this.#resume(process)
    if (isLate || this.#strikes('lost reply', where)) throw new Error('The request timed out.')
    return reply
  }

  #engine(process: Process, store: Store, wire: Wire): Engine {
    const { time, dice } = this
    const queue: Queue = {
      wake: (job, delayMs = 0) => {
        if (process.isDead || this.#strikes('lost wake-up', process.name)) return
        time.after(delayMs, () => {
          const taker = dice.pick([...this.#processes])
          if (taker) void this.#resume(taker).then(() => taker.attend?.(job))
        })
      },
      consume(attend) {
        process.attend = attend
      },
      publish() {},
      subscribe: () => () => {},
      async close() {},
    }
    return createEngine({
      store,
      queue,
      log,
      plugins: pluginsWith({ core: coreWithoutSsh, simulated: cloudPlugin(this.cloud, wire) }, ''),
      clock: { now: time.now, sleep: (ms, signal) => time.sleep(ms, signal).then(() => this.#resume(process)) },
      random: dice.random,
      settings: { ...SETTINGS, workDir: '', taskRetries: 60 },
    })
  }
}
