import type { Offering, Shortage } from '../../../plugins/sdk/index.ts'
import type { Context } from '../context.ts'
import { isInitialised, type Node } from '../model/node.ts'
import {
  isStalled,
  JOIN_TIMEOUT_MS,
  type Machine,
  type PoolMachine,
  poolMachineOf,
  zonesTaken,
} from '../nodes/fleet.ts'
import { type Backoff, type Clock, delayAfter, MINUTE, SECOND } from '../runtime/clock.ts'
import { groupBy } from '../runtime/collections.ts'
import type { Template } from './snapshot.ts'

type Kind = { network: string; pool: string; offering: Pick<Offering, 'type' | 'zone' | 'spot'> }
type Extent = Shortage | 'offering' | 'pool'
/** It holds for machines of `fromCpuMillis` and up. */
type Outage = { failures: number; until: number; reason: string; fromCpuMillis: number }

const BACKOFF: Backoff = { firstMs: 30 * SECOND, longestMs: 30 * MINUTE }

/** What the machines that one failure speaks for have in common. */
const EXTENTS: Record<Extent, (kind: Kind) => unknown[]> = {
  offering: ({ network, offering: { type, zone, spot = false } }) => [network, type, zone, spot],
  type: ({ network, offering: { type, spot = false } }) => [network, type, spot],
  zone: ({ network, offering }) => [network, offering.zone],
  spot: ({ network, offering: { spot = false } }) => [network, spot],
  quota: ({ network, offering: { spot = false } }) => [network, spot],
  pool: ({ pool }) => [pool],
}

const keyOf = (extent: Extent, kind: Kind): string => [extent, ...EXTENTS[extent](kind)].join('/')
const keysOf = (kind: Kind): string[] => Object.keys(EXTENTS).map((extent) => keyOf(extent as Extent, kind))
const kindOf = ({ machine, pool }: PoolMachine): Kind => ({
  network: pool.parent ?? '',
  pool: pool.name,
  offering: machine.spec,
})

const works = (node: Node): boolean => node.ready === 'True' && isInitialised(node)

/** Remembers what failed to give a node, so that the next choice is taken for a while. */
export class Outages {
  readonly #clock: Clock
  readonly #ledger: Context['ledger']
  readonly #unready: () => Node[]
  readonly #failing: () => Machine[]
  /** The UIDs of the Nodes that have been counted for never turning Ready. */
  readonly #stillborn = new Set<string>()
  readonly #outages = new Map<string, Outage>()
  /** The pools whose last word was a machine that never joined. */
  readonly #doubted = new Set<string>()

  constructor({ cluster, ledger, clock }: Pick<Context, 'cluster' | 'ledger' | 'clock'>) {
    this.#clock = clock
    this.#ledger = ledger
    ledger.rows.subscribe((machine, { before, after }) => {
      const pool = ledger.get('pool', machine.parent)
      if (machine.kind !== 'machine' || !pool || !after || before?.phase === after.phase) return
      if (machine.phase === 'failed')
        this.#note({ machine, pool }, extentOf(machine), machine.failure?.message ?? 'it failed')
      // The market that took one machine back is likely to take the next.
      if (machine.phase === 'lost' && machine.spec.spot)
        this.#note({ machine, pool }, 'offering', 'the cloud took one back')
    })
    ledger.rows.subscribe(({ kind, name }, { after }) => {
      if (kind !== 'pool' || after) return
      this.#doubted.delete(name)
      this.#outages.delete(`pool/${name}`)
    })
    this.#failing = ledger.rows.subset(({ kind, failure }) => kind === 'machine' && failure !== null) as () => Machine[]
    this.#unready = cluster.nodes.subset((node) => node.ready === 'False' && isInitialised(node))
    cluster.nodes.subscribe((node, { before, after }) => {
      const found = before && !works(before) && works(node) && poolMachineOf(ledger, node)
      if (found) this.#noteJoined(found)
      const reclaimed = node.reclaimed && !before?.reclaimed && poolMachineOf(ledger, node)
      if (reclaimed) this.#note(reclaimed, 'offering', 'the cloud took one back')
      if (!after) this.#stillborn.delete(node.uid)
    })
  }

  /** Counts a Node that has registered, but never turned Ready in the time allowed, as a machine that never joined. */
  review(): void {
    for (const node of this.#unready()) {
      const found = poolMachineOf(this.#ledger, node)
      const deadline = Date.parse(found?.machine.createdAt ?? '') + JOIN_TIMEOUT_MS
      if (!found || node.readyChangedAt > deadline || this.#clock.now() <= deadline || this.#stillborn.has(node.uid))
        continue
      this.#stillborn.add(node.uid)
      this.noteNoShow(found)
    }
  }

  /** Why not to try a template for now, by its id. */
  among(templates: Template[]): Map<string, string> {
    const reasons = new Map([...this.#stalled(templates), ...this.#taken(templates)])
    if (![...this.#outages.keys()].some((key) => this.#current(key))) return reasons
    for (const template of templates) {
      for (const key of keysOf(template)) {
        const outage = this.#current(key)
        if (outage && template.offering.allocatable.cpuMillis >= outage.fromCpuMillis)
          reasons.set(template.id, outage.reason)
      }
    }
    return reasons
  }

  isDoubted(pool: string): boolean {
    return this.#doubted.has(pool)
  }

  noteNoShow(found: PoolMachine): void {
    // One that the cloud never made is no sign of a fault in the machine type.
    const { state, failure } = found.machine
    this.#note(found, state ? 'offering' : 'pool', failure?.message ?? 'a machine never joined')
    this.#doubted.add(found.pool.name)
  }

  /** A zone is passed over while a machine is stalled there, and its whole network once that is so in two. */
  *#stalled(templates: Template[]): Iterable<[string, string]> {
    const stalled = this.#failing().filter((machine) => isStalled(machine, this.#clock.now()))
    for (const [network, machines] of groupBy(stalled, ({ parent }) => this.#ledger.get('pool', parent)?.parent)) {
      const zones = new Set(machines.map(({ spec }) => spec.zone))
      const reason = `the cloud keeps failing: ${machines[0]?.failure?.message}`
      for (const { id, offering } of templates.filter((template) => template.network === network)) {
        if (zones.size > 1 || zones.has(offering.zone)) yield [id, reason]
      }
    }
  }

  *#taken(templates: Template[]): Iterable<[string, string]> {
    const hosts = templates.filter(({ offering }) => offering.isHost)
    const taken = hosts.length > 0 ? zonesTaken(this.#ledger) : undefined
    for (const { id, network, offering } of hosts)
      if (taken?.has(`${network}/${offering.zone}`)) yield [id, 'it is in use']
  }

  #current(key: string): Outage | undefined {
    const outage = this.#outages.get(key)
    return outage && this.#clock.now() < outage.until ? outage : undefined
  }

  #note(found: PoolMachine, extent: Extent, reason: string): void {
    const key = keyOf(extent, kindOf(found))
    const offering = found.pool.state?.offerings.find(({ type }) => type === found.machine.spec.type)
    const fromCpuMillis = extent === 'quota' ? (offering?.allocatable.cpuMillis ?? 0) : 0
    const current = this.#current(key)
    // Machines that were bought together fail together, and count once.
    if (current) current.fromCpuMillis = Math.min(current.fromCpuMillis, fromCpuMillis)
    else {
      const failures = (this.#outages.get(key)?.failures ?? 0) + 1
      this.#outages.set(key, {
        failures,
        reason,
        fromCpuMillis,
        until: this.#clock.now() + delayAfter(failures, BACKOFF),
      })
    }
  }

  #noteJoined(found: PoolMachine): void {
    this.#doubted.delete(found.pool.name)
    // A machine that was bought before an outage began says nothing about its end.
    for (const key of keysOf(kindOf(found))) if (!this.#current(key)) this.#outages.delete(key)
  }
}

function extentOf({ failure }: Machine): Extent {
  return failure?.shortage ?? (failure?.kind === 'denied' ? 'pool' : 'offering')
}
