import type { V1Lease } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import { MANDATE } from '../../client/cluster-ledger.ts'
import { type Clock, SECOND, sleep } from '../runtime/clock.ts'
import { messageOf, Outdated } from '../runtime/errors.ts'
import { scoped } from '../runtime/scope.ts'
import { KubeClient, refuseTooNew, TooNew } from './client.ts'
import { defineKind, keyOf, type Ref, type Wire } from './objects.ts'
import type { Transport } from './transport.ts'

export type Candidacy = {
  lease: Ref
  /** Unique to this process. */
  identity: string
  /** What the holder acts for. A Lease that was made for something else is never taken. */
  mandate: string
  transport: Transport
  clock: Clock
  log: Logger
}

export class WrongMandate extends Error {
  override readonly name = 'WrongMandate'
}

const DURATION_MS = 10 * SECOND
/** A holder that cannot renew stops this long after its last renewal: well before anyone else may start. */
const GIVE_UP_MS = 7 * SECOND
const RENEW_MS = 2 * SECOND
const CAMPAIGN_MS = SECOND
/** Longer than a claim can take when Kubernetes is silent. */
const STUCK_MS = 120 * SECOND

const LEASE = defineKind(
  { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' },
  ({ metadata, spec }: Wire<V1Lease>) => ({ holder: spec?.holderIdentity, mandate: metadata?.annotations?.[MANDATE] }),
)

function refuseForeign(lease: ReturnType<typeof LEASE.trim>, mandate: string): void {
  refuseTooNew(lease)
  if (lease.mandate && lease.mandate !== mandate) {
    throw new WrongMandate(`the Lease ${keyOf(lease)} is for ${lease.mandate}, not ${mandate}`)
  }
}

/** Lets one process at a time act. */
export class Election {
  readonly #candidacy: Candidacy
  /** Expiry is timed from here, and not from the holder's timestamps, because clocks disagree. */
  #lastSeen = { version: '', at: 0 }
  #askedAt: number
  #answeredAt = Number.NEGATIVE_INFINITY

  constructor(candidacy: Candidacy) {
    this.#candidacy = candidacy
    this.#askedAt = candidacy.clock.now()
  }

  /** It no longer even tries, as when work that was told to end goes on. */
  get isStuck(): boolean {
    return this.#candidacy.clock.now() - this.#askedAt > STUCK_MS
  }

  /** Kubernetes has lately said whose the Lease is. */
  get isAnswered(): boolean {
    return this.#candidacy.clock.now() - this.#answeredAt < GIVE_UP_MS
  }

  /** Runs `act` whenever this process holds the Lease, under a signal that aborts before it could lose it. */
  async run(act: (term: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.#candidacy
    while (!signal.aborted) {
      const asked = clock.now()
      if ((await this.#claim(signal)) === 'ours') {
        log.info('Holding the Lease')
        await scoped(signal, (term) => Promise.all([act(term.signal), this.#hold(asked, term)]))
        if (signal.aborted) return this.#resign()
        log.warn('Could not renew the Lease: standing by')
      }
      await sleep(clock, CAMPAIGN_MS, signal)
    }
  }

  async #hold(since: number, term: AbortController): Promise<void> {
    const { clock } = this.#candidacy
    const giveUpFrom = (time: number): (() => void) => clock.after(time + GIVE_UP_MS - clock.now(), () => term.abort())
    let cancel = giveUpFrom(since)
    try {
      while (!term.signal.aborted) {
        await sleep(clock, RENEW_MS, term.signal)
        const asked = clock.now()
        const holder = await this.#claim(term.signal)
        if (holder === 'theirs') term.abort()
        if (holder !== 'ours') continue
        cancel()
        cancel = giveUpFrom(asked)
      }
    } finally {
      cancel()
    }
  }

  /** Takes or renews the Lease if it may, and says whose it is. */
  async #claim(signal: AbortSignal): Promise<'ours' | 'theirs' | 'unknown'> {
    const { lease: ref, identity, mandate, transport, clock, log } = this.#candidacy
    const kube = new KubeClient(transport, signal)
    const annotations = { [MANDATE]: mandate, ...FORMAT_MARKS }
    // The server wants microseconds.
    const renewTime = new Date(clock.now()).toISOString().replace('Z', '000Z')
    const spec = { holderIdentity: identity, leaseDurationSeconds: DURATION_MS / SECOND, renewTime }
    this.#askedAt = clock.now()
    try {
      const lease = await kube.get(LEASE, ref)
      if (lease) refuseForeign(lease, mandate)
      const isTheirs = lease?.holder && lease.holder !== identity && !this.#hasExpired(lease.resourceVersion)
      if (!lease) await kube.create(LEASE, { metadata: { ...ref, annotations }, spec })
      else if (!isTheirs) await kube.patch(lease, { metadata: { annotations }, spec })
      this.#answeredAt = clock.now()
      return isTheirs ? 'theirs' : 'ours'
    } catch (error) {
      if (error instanceof WrongMandate || error instanceof TooNew) throw error
      if (!signal.aborted && !(error instanceof Outdated)) log.warn(`The Lease is out of reach: ${messageOf(error)}`)
      return 'unknown'
    }
  }

  #hasExpired(version: string): boolean {
    const now = this.#candidacy.clock.now()
    if (version !== this.#lastSeen.version) this.#lastSeen = { version, at: now }
    return now - this.#lastSeen.at >= DURATION_MS
  }

  async #resign(): Promise<void> {
    const { lease: ref, identity, transport, log } = this.#candidacy
    const kube = new KubeClient(transport, AbortSignal.timeout(RENEW_MS))
    try {
      const lease = await kube.get(LEASE, ref)
      if (lease?.holder === identity) await kube.patch(lease, { spec: { holderIdentity: null } })
    } catch (error) {
      log.warn(`The Lease is left to expire: ${messageOf(error)}`)
    }
  }
}
