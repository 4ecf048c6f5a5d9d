import { isDeepStrictEqual } from 'node:util'
import type { Offering } from '../../../plugins/sdk/index.ts'
import { type Amounts, larger } from '../../client/quantity.ts'
import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isStartupTaint, type Node } from '../model/node.ts'
import { asPlacement, asShape, type Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import { DRIVER, HOSTNAME_LABEL } from '../names.ts'
import { labelsFor, type Pool, type PoolMachine, poolMachineOf } from '../nodes/fleet.ts'
import { remember } from '../runtime/collections.ts'
import { type Host, misfit, type Resident, slotsOf } from './host.ts'
import { type Template, templateId } from './snapshot.ts'

type Daemon = Resident & { uid: string }
type Sources = Pick<Context, 'cluster' | 'ledger'>

/** What a DaemonSet's pods have shown, since its template last changed. */
type Sightings = {
  /** Admission, such as a LimitRange, can give them requests that the template lacks. */
  admitted?: Shape
  /** The kinds of machine that they have run on. They may select a label that a node gets only later. */
  seenOn: Set<string>
}

/** Machines of one kind are alike. No two hosts are taken to be. */
function kindOf({ name, state }: Pool, { type, zone }: Pick<Offering, 'type' | 'zone'>): string {
  return state?.offerings[0]?.isHost ? `${name}/${type}/${zone}` : `${name}/${type}`
}

/**
 * What each offering would be as a node. What real nodes and pods have shown outweighs what was promised, and is
 * remembered after they have gone: or a machine that turned out too small would be removed, forgotten and bought again.
 */
export class Catalogue {
  readonly #sources: Sources
  /** By pool and machine type. */
  readonly #measured = new Map<string, Amounts>()
  /** By the UID of each DaemonSet that exists. */
  readonly #sightings = new Map<string, Sightings>()
  #templates: Map<string, Template> | undefined

  constructor(sources: Sources) {
    this.#sources = sources
    const { cluster, ledger } = sources
    ledger.rows.subscribe(({ kind, name }, { after }) => {
      if (kind !== 'pool') return
      if (!after) for (const key of this.#measured.keys()) if (key.startsWith(`${name}/`)) this.#measured.delete(key)
      this.#templates = undefined
    })
    cluster.daemonSets.subscribe(({ uid }, { before, after }) => {
      if (before?.shape.id === after?.shape.id) return
      if (after) this.#sightings.set(uid, { seenOn: new Set() })
      else this.#sightings.delete(uid)
      this.#templates = undefined
    })
    cluster.pods.subscribe((pod, { before }) => {
      const sightings = pod.controller && this.#sightings.get(pod.controller.uid)
      if (sightings && !before) this.#noteAdmitted(pod, sightings)
      if (sightings && !before?.nodeName) this.#noteBound(pod, sightings)
    })
    cluster.nodes.subscribe((node) => this.#measure(node))
    cluster.csiNodes.subscribe(({ name }) => this.#measure(cluster.nodes.get(name)))
  }

  /** By id, in order. */
  templates(): ReadonlyMap<string, Template> {
    if (this.#templates) return this.#templates
    const daemons = this.#daemons()
    const templates = this.#sources.ledger
      .all('pool')
      .filter(isWanted)
      .flatMap((pool) => (pool.state?.offerings ?? []).map((offering) => this.#templateOf(pool, offering, daemons)))
      .sort((a, b) => (a.id < b.id ? -1 : 1))
    this.#templates = new Map(templates.map((template) => [template.id, template]))
    return this.#templates
  }

  templateFor({ pool, machine }: PoolMachine): Template | undefined {
    return this.templates().get(templateId(pool.name, machine.spec))
  }

  /** With the attachments that its drivers allow. */
  allocatableOf(node: Node): Amounts {
    const limits = this.#sources.cluster.csiNodes.get(node.name)?.limits ?? []
    return { ...node.allocatable, ...Object.fromEntries(limits.map(({ driver, count }) => [slotsOf(driver), count])) }
  }

  #keyOf(node: Node | undefined): string | undefined {
    const found = node && poolMachineOf(this.#sources.ledger, node)
    return found && kindOf(found.pool, found.machine.spec)
  }

  #noteAdmitted({ shape }: Pod, sightings: Sightings): void {
    const given = ({ requests, placement }: Shape): unknown => [requests, placement.tolerations]
    if (sightings.admitted && isDeepStrictEqual(given(sightings.admitted), given(shape))) return
    sightings.admitted = shape
    this.#templates = undefined
  }

  #noteBound({ nodeName = '' }: Pod, { seenOn }: Sightings): void {
    const key = this.#keyOf(this.#sources.cluster.nodes.get(nodeName))
    if (!key || seenOn.has(key)) return
    seenOn.add(key)
    this.#templates = undefined
  }

  /** The least that any node of a type has offered. But devices show up late and fail singly, so of them, the most. */
  #measure(node: Node | undefined): void {
    const key = node?.ready === 'True' && this.#keyOf(node)
    if (!key) return
    const measured = remember(this.#measured, key, (): Amounts => ({}))
    for (const [resource, amount] of Object.entries(this.allocatableOf(node))) {
      const known = measured[resource]
      const kept = resource.includes('/') ? Math.max(amount, known ?? 0) : Math.min(amount, known ?? amount)
      if (amount === 0 || kept === known) continue
      measured[resource] = kept
      this.#templates = undefined
    }
  }

  #daemons(): Daemon[] {
    return this.#sources.cluster.daemonSets.all().map(({ uid, shape, badge }) => {
      const admitted = this.#sightings.get(uid)?.admitted ?? shape
      const placement = asPlacement({ ...shape.placement, tolerations: admitted.placement.tolerations })
      return {
        uid,
        badge,
        shape: asShape({ ...shape, requests: larger(shape.requests, admitted.requests), placement }),
      }
    })
  }

  #templateOf(pool: Pool, offering: Offering, daemons: Daemon[]): Template {
    const id = templateId(pool.name, offering)
    const key = kindOf(pool, offering)
    const { architecture, maxVolumes, allocatable, devices } = offering
    const bare: Host = {
      name: id,
      kind: id,
      labels: {
        ...labelsFor(pool, offering),
        [HOSTNAME_LABEL]: id,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': architecture,
        'beta.kubernetes.io/os': 'linux',
        'beta.kubernetes.io/arch': architecture,
      },
      taints: pool.spec.taints.filter((taint) => !isStartupTaint(taint)),
      allocatable: {
        cpu: allocatable.cpuMillis,
        memory: allocatable.memoryBytes,
        pods: allocatable.pods,
        // An offering does not state its disk, so that is learnt from the first node.
        'ephemeral-storage': Number.POSITIVE_INFINITY,
        [slotsOf(DRIVER)]: maxVolumes,
        ...this.#measured.get(key),
        ...devices,
      },
      residents: [],
      tried: false,
    }
    const residents = daemons.filter(
      ({ uid, shape }) => this.#sightings.get(uid)?.seenOn.has(key) || !misfit(shape.placement, bare),
    )
    return { id, pool: pool.name, network: pool.parent ?? '', offering, host: { ...bare, residents } }
  }
}
