import { leases, type Sql, type Store, settings, type Transact } from '../store/index.ts'
import type { Clock } from './clock.ts'
import { newKey, type Random } from './random.ts'
import { laterFormatOf, reasonToIdle } from './standing.ts'

/** How long a silent worker keeps what it holds. */
export const LEASE_MS = 15_000

export class LeaseLostError extends Error {
  constructor(name: string) {
    super(`Another worker has taken over ${name}.`)
  }
}

export interface Lease {
  /** Aborts once the lease is known to be lost. */
  readonly lost: AbortSignal
  /** A transaction that commits only while the lease is held. */
  readonly write: Transact
  release(): Promise<void>
}

type Dependencies = { store: Store; clock: Clock; random: Random; settings: { hostId: string } }

/** The leases of one process, all kept alive by its one heartbeat. */
export class Leases {
  readonly #dependencies: Dependencies
  readonly #worker: string
  readonly #held = new Map<string, { token: string; loss: AbortController; confirmed: boolean }>()
  #beatingSince: number | undefined

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
    this.#worker = newKey(dependencies.random)
  }

  seeker(): leases.Seeker {
    return { worker: this.#worker, host: this.#dependencies.settings.hostId, now: this.#dependencies.clock.now() }
  }

  /** Undefined when someone has it, in this process or another, and while the manager is not to act. */
  async acquire(name: string, { isTakingOver = false } = {}): Promise<Lease | undefined> {
    const { store, random } = this.#dependencies
    if (this.#held.has(name)) return undefined
    const holding = { token: newKey(random), loss: new AbortController(), confirmed: false }
    this.#held.set(name, holding)
    try {
      holding.confirmed = await store.transaction(
        async (tx) =>
          (isTakingOver || (await this.#mayAct(tx))) && leases.acquire(tx, name, holding.token, this.seeker()),
      )
    } finally {
      if (!holding.confirmed) this.#held.delete(name)
    }
    if (!holding.confirmed) return undefined

    return {
      lost: holding.loss.signal,
      write: (work) =>
        store.transaction(async (tx) => {
          if (await leases.fence(tx, name, holding.token)) return work(tx)
          holding.loss.abort(new LeaseLostError(name))
          throw holding.loss.signal.reason
        }),
      release: async () => {
        holding.confirmed = false
        // If this fails, the next heartbeat drops the row.
        await store.transaction((tx) => leases.release(tx, name, holding.token)).catch(() => {})
        this.#held.delete(name)
      },
    }
  }

  async #mayAct(tx: Sql): Promise<boolean> {
    const { store } = this.#dependencies
    if (await reasonToIdle(store, tx)) return false
    if (store.location.dialect !== 'postgres') return true
    // Another process may have restored the store.
    store.managerId = await settings.managerId(tx)
    // Without the key it would fail work that the others can do.
    return !store.vault.fault
  }

  /** How long the heartbeat that is under way has waited for the store. */
  get heartbeatPendingMs(): number {
    const now = this.#dependencies.clock.now()
    return now - (this.#beatingSince ?? now)
  }

  /** Renews every lease, and aborts the holders of those that were taken over meanwhile. */
  heartbeat(): Promise<void> {
    this.#beatingSince = this.#dependencies.clock.now()
    return this.#renew().finally(() => (this.#beatingSince = undefined))
  }

  async #renew(): Promise<void> {
    const { store, clock } = this.#dependencies
    const confirmed = [...this.#held].filter(([, holding]) => holding.confirmed)
    const tokens = await store.transaction(async (tx) => {
      if (await laterFormatOf(store, tx)) return new Set<string>()
      await leases.heartbeat(tx, this.#worker, clock.now() + LEASE_MS)
      const stored = await leases.ofWorker(tx, this.#worker)
      for (const { name, token } of stored) if (!this.#held.has(name)) await leases.release(tx, name, token)
      return new Set(stored.map((lease) => lease.token))
    })
    for (const [name, holding] of confirmed) {
      if (holding.confirmed && !tokens.has(holding.token)) holding.loss.abort(new LeaseLostError(name))
    }
  }

  /** Lets other workers take everything at once. */
  async retire(): Promise<void> {
    await this.#dependencies.store.transaction((tx) => leases.retire(tx, this.#worker))
  }
}
