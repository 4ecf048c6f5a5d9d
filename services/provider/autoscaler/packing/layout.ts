import type { Labels } from '../../model/selectors.ts'
import type { HostPort, Placement, Shape } from '../../model/shape.ts'
import { remember } from '../../runtime/collections.ts'
import { clash, type Host, misfit, supplyOf } from '../host.ts'
import type { Group } from '../snapshot.ts'
import { allowance, obstacle, type Rules } from './rules.ts'
import type { Supply } from './spread.ts'
import { Topology } from './topology.ts'
import { addTo, fitsIn, timesIn, type Vector } from './vector.ts'

/** A group, while it is being placed. */
export type Crowd = { readonly group: Group; readonly need: Vector; readonly rules: Rules | undefined; left: number }

export type Seating = { crowd: Crowd; count: number }

/** A host, while pods are being placed on it. */
export type Berth = {
  readonly name: string
  readonly host: Host
  readonly free: Vector
  readonly guests: Seating[]
  /** It is yet to be bought. */
  readonly isPlanned: boolean
  /** What has been found of its host's labels and taints. */
  readonly verdicts: Map<Placement, boolean>
  ports: readonly HostPort[]
}

type Setting = {
  groups: readonly Group[]
  hosts: readonly Host[]
  /** The hosts that may be opened. */
  templates: readonly Host[]
  namespaces: ReadonlyMap<string, Labels>
}

const MOST_VERDICTS = 100

/** A planner's scratch copy of the cluster. It knows the scheduler's rules, and can take back what it was told. */
export class Layout {
  /** Those that the pods to be placed ask for. */
  readonly resources: string[]
  readonly crowds: Crowd[]
  readonly #hosts: readonly Host[]
  readonly #topology: Topology
  readonly #berths = new Map<Host, Berth>()
  readonly #needs = new Map<Shape, Vector>()
  /** Set during an attempt. */
  #undo: (() => void)[] | undefined
  #opened = 0

  constructor({ groups, hosts, templates, namespaces }: Setting) {
    this.resources = [...new Set(groups.flatMap(({ shape }) => Object.keys(shape.requests)))]
    this.#hosts = hosts
    this.#topology = new Topology(groups, [...hosts, ...templates], namespaces)
    this.#topology.foresee(hosts)
    for (const host of hosts) this.#topology.countResidents({ name: host.name, host }, 1)
    this.crowds = groups.map((group) => ({
      group,
      need: this.#needOf(group.shape),
      rules: this.#topology.rulesOf(group),
      left: group.count,
    }))
  }

  /** A template's is only to look at: `open` one to seat pods. */
  berthOf(host: Host): Berth {
    return remember(this.#berths, host, () => {
      const free = Float64Array.from(this.resources, (resource) => supplyOf(host, resource))
      const ports: HostPort[] = []
      for (const { shape } of host.residents) {
        addTo(free, this.#needOf(shape), -1)
        ports.push(...shape.hostPorts)
      }
      return { name: host.name, host, free, ports, guests: [], verdicts: new Map(), isPlanned: false }
    })
  }

  nothing(): Vector {
    return new Float64Array(this.resources.length)
  }

  /** Adds a machine that is yet to be bought. */
  open(template: Host): Berth {
    const { name, host, free, ports, verdicts } = this.berthOf(template)
    const berth = {
      name: `${name}#${this.#opened++}`,
      host,
      free: free.slice(),
      ports,
      guests: [],
      verdicts,
      isPlanned: true,
    }
    this.#topology.countResidents(berth, 1)
    this.#undo?.push(() => this.#topology.countResidents(berth, -1))
    return berth
  }

  /** Takes a node's pods off it. It stays a domain, as it does for the scheduler while it drains. */
  vacate(berth: Berth): void {
    this.#topology.countResidents(berth, -1)
    this.#undo?.push(() => this.#topology.countResidents(berth, 1))
  }

  /** Has the domains of hosts that could be bought count for topology spread. */
  foresee(hosts: Iterable<Host>): void {
    this.#topology.foresee(hosts)
  }

  /** Tells the spread rules on which hosts the pods that are left could be given machines. */
  promise(reachOf: (crowd: Crowd) => Host[]): void {
    const waiting = this.crowds.filter(({ left }) => left > 0)
    for (const rule of new Set(this.crowds.flatMap(({ rules }) => rules?.spreads ?? []))) {
      rule.supplies = []
      const isAlone = waiting.every(({ rules }) => rules?.spreads.includes(rule))
      rule.hostFloor = isAlone && this.#opened === 0 ? rule.tally.leastAmong(this.#hosts) : 0
    }
    for (const crowd of this.crowds) {
      for (const { tally, supplies } of crowd.rules?.spreads ?? []) {
        if (tally.isPerHost || !crowd.rules?.feeds.includes(tally)) continue
        const reach: Supply['reach'] = new Set(reachOf(crowd).map(({ labels }) => labels[tally.key]))
        supplies.push({ crowd, reach })
      }
    }
  }

  /** Whether one of the pods would fit, were it not for its rules about other pods. */
  suits({ group, need }: Crowd, berth: Berth): boolean {
    if (!fitsIn(need, berth.free)) return false
    const { host, verdicts } = berth
    const { placement, hostPorts } = group.shape
    if (group.refused.size > 0 && group.refused.has(host.kind ?? '')) return false
    // Where a rule is known only to the scheduler, its verdict on the nodes that it has tried stands.
    if (group.puzzling && host.tried) return false
    if (hostPorts.some((port) => berth.ports.some((used) => clash(port, used)))) return false
    const known = verdicts.get(placement)
    if (known !== undefined) return known
    const verdict = !misfit(placement, host)
    if (verdicts.size < MOST_VERDICTS) verdicts.set(placement, verdict)
    return verdict
  }

  /** How many of the pods that are left would fit, were it not for their rules about other pods. */
  space(crowd: Crowd, berth: Berth): number {
    if (!this.suits(crowd, berth)) return 0
    return Math.min(crowd.left, crowd.group.shape.hostPorts.length > 0 ? 1 : timesIn(crowd.need, berth.free))
  }

  room(crowd: Crowd, berth: Berth): number {
    const space = this.space(crowd, berth)
    return space > 0 && crowd.rules ? allowance(crowd.rules, berth, space) : space
  }

  /** Says why none of the pods can go there, as the end of a sentence about the host. */
  objection({ group: { shape }, need, rules }: Crowd, berth: Berth): string | undefined {
    const lacking = this.resources.find((_, at) => (need[at] ?? 0) > Math.max(0, berth.free[at] ?? 0))
    const taken = shape.hostPorts.find((port) => berth.ports.some((used) => clash(port, used)))
    const rule = rules && obstacle(rules, berth)
    return (
      misfit(shape.placement, berth.host) ??
      (lacking && `has insufficient ${lacking}`) ??
      (taken && `has host port ${taken.port} in use`) ??
      (rule && `is ruled out by ${rule}`)
    )
  }

  seat(crowd: Crowd, berth: Berth, count: number): void {
    if (count === 0) return
    const { ports } = berth
    const spreads = crowd.rules?.spreads ?? []
    const owed = spreads.map((rule) => rule.owed)
    shift(crowd, berth, count)
    berth.guests.push({ crowd, count })
    if (crowd.group.shape.hostPorts.length > 0) berth.ports = [...ports, ...crowd.group.shape.hostPorts]
    for (const rule of spreads) rule.noteSeated(berth)
    this.#undo?.push(() => {
      shift(crowd, berth, -count)
      berth.guests.pop()
      berth.ports = ports
      for (const [at, rule] of spreads.entries()) rule.owed = owed[at] ?? 0
    })
  }

  /** Seats up to `count` pods on the first berths with room, and returns how many are left over. */
  place(crowd: Crowd, berths: Iterable<Berth>, count = crowd.left): number {
    let left = count
    for (let before = Number.NaN; left > 0 && left !== before; ) {
      before = left
      for (const berth of berths) {
        const taken = Math.min(left, this.room(crowd, berth))
        this.seat(crowd, berth, taken)
        left -= taken
        if (left === 0) break
      }
      // Under a spread, a pod in one domain makes room in another.
      if (!crowd.rules?.spreads.length) break
    }
    return left
  }

  /** Does the work, and takes it back unless it returns true. */
  attempt(work: () => boolean): boolean {
    const outer = this.#undo
    const undo: (() => void)[] = []
    this.#undo = undo
    const isKept = work()
    this.#undo = outer
    if (isKept) outer?.push(...undo)
    else for (const step of undo.reverse()) step()
    return isKept
  }

  #needOf(shape: Shape): Vector {
    return (
      this.#needs.get(shape) ??
      remember(this.#needs, shape, () => Float64Array.from(this.resources, (name) => shape.requests[name] ?? 0))
    )
  }
}

function shift(crowd: Crowd, berth: Berth, count: number): void {
  crowd.left -= count
  addTo(berth.free, crowd.need, -count)
  for (const tally of crowd.rules?.feeds ?? []) tally.add(berth, count)
}
