import type { Context, Controller } from '../context.ts'
import type { Node } from '../model/node.ts'
import type { Pod } from '../model/workloads.ts'
import { HOSTNAME_LABEL, OPENING_ANNOTATION } from '../names.ts'
import { isBooting, poolMachineOf } from '../nodes/fleet.ts'
import { SECOND, sleep } from '../runtime/clock.ts'
import { remember, sumOf } from '../runtime/collections.ts'
import { messageOf } from '../runtime/errors.ts'
import { inParallel } from '../runtime/parallel.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { planScaleUp } from './plan-scale-up.ts'
import type { Surveyor } from './surveyor.ts'

const KEY = 'cluster'
const PACE_MS = 100
const DAEMON_PATIENCE_MS = 5 * SECOND
/** How long nodes wait for one that is to open before them. */
const COMPANY_PATIENCE_MS = 15 * SECOND
/** Each round opens this fraction of the nodes that are ready, and gives the scheduler a moment. */
const ROUNDS = 12
const ROUND_MS = 250
const MOST_AT_ONCE = 32

/**
 * Opens new nodes, which start cordoned when pods are waiting. Left to itself, the scheduler would scatter the small
 * pods over them, and neither the large ones nor the DaemonSets' would fit. So the DaemonSets, which ignore a cordon,
 * go first. Then each pod is nominated to the node that was planned for it: the scheduler keeps its room there.
 *
 * Opening a node has every waiting pod tried again, and one that fails loses its nomination. So nodes open in turn.
 */
export class UsherController implements Controller {
  readonly name = 'usher'
  readonly #context: Context
  readonly #surveyor: Surveyor
  readonly #cordoned: () => Node[]
  /** When each of those was first seen to be up, by its UID. */
  readonly #upSince = new Map<string, number>()

  constructor(context: Context, surveyor: Surveyor) {
    this.#context = context
    this.#surveyor = surveyor
    this.#cordoned = context.cluster.nodes.subset(({ opening, tooNew }) => opening && !tooNew)
  }

  watch(queue: WorkQueue): void {
    this.#context.cluster.nodes.subscribe(({ uid }, { after }) => {
      if (after?.opening) queue.addAfter(KEY, PACE_MS)
      else this.#upSince.delete(uid)
    })
  }

  async reconcile(): Promise<Outcome> {
    const { cluster, kube, clock, signal } = this.#context
    const cordoned = this.#cordoned()
    const waitedMs = ({ uid }: Node): number => clock.now() - remember(this.#upSince, uid, () => clock.now())
    const up = cordoned.filter((node) => this.#isUp(node))
    const ready = up.filter((node) => waitedMs(node) >= DAEMON_PATIENCE_MS || this.#hasDaemons(node))
    const again = cordoned.length === 0 ? SETTLED : wait(up.length > 0 ? PACE_MS : 10 * SECOND)
    if (ready.length === 0) return again

    const { seating } = planScaleUp(this.#surveyor.survey())
    const podsOf = ({ name }: Node): Pod[] => seating.get(name) ?? []
    const isLate = (name: string): boolean =>
      !ready.some((node) => node.name === name) && (cluster.nodes.get(name)?.opening ?? true)
    const awaitsCompany = [...seating].some(([name, pods]) => isLate(name) && pods.some((pod) => urgencyOf(pod) > 0))
    if (awaitsCompany && ready.every((node) => waitedMs(node) < COMPANY_PATIENCE_MS)) return wait(ROUND_MS * 2)

    const urgency = new Map(ready.map((node) => [node, sumOf(podsOf(node), urgencyOf)]))
    const round = ready
      .sort((a, b) => (urgency.get(b) ?? 0) - (urgency.get(a) ?? 0))
      .slice(0, Math.ceil(ready.length / ROUNDS))
    await this.#nominate(round.flatMap((node) => nominable(podsOf(node)).map((pod) => ({ pod, node: node.name }))))
    const opening = { metadata: { annotations: { [OPENING_ANNOTATION]: null } }, spec: { unschedulable: null } }
    await inParallel(round, MOST_AT_ONCE, (node) => kube.patchAnyVersion(node, opening))
    await sleep(clock, ROUND_MS, signal)
    return again
  }

  #isUp(node: Node): boolean {
    const found = poolMachineOf(this.#context.ledger, node)
    return !found || !isBooting(node, found, this.#context.clock.now())
  }

  #hasDaemons(node: Node): boolean {
    const { cluster, ledger } = this.#context
    const found = poolMachineOf(ledger, node)
    const template = found && this.#surveyor.catalogue.templateFor(found)
    const present = cluster.podsOn(node.name).filter(({ controller }) => controller?.kind === 'DaemonSet')
    return present.length >= (template?.host.residents.length ?? 0)
  }

  /** Never fails: without its nomination, a pod is only placed less well. */
  #nominate(seats: { pod: Pod; node: string }[]): Promise<void> {
    const { kube, log } = this.#context
    return inParallel(seats, MOST_AT_ONCE, ({ pod, node }) =>
      kube
        .patchAnyVersion(pod, { status: { nominatedNodeName: node } }, '/status')
        .catch((error: unknown) => log.debug(`A pod was not nominated: ${messageOf(error)}`)),
    )
  }
}

const isWide = ({ topologyKey }: { topologyKey: string }): boolean => topologyKey !== HOSTNAME_LABEL

/**
 * Pods that seek each other open first: if one took stray room elsewhere, the rest could never follow. Pods of a spread
 * open last: they lose their nomination while their zone is ahead, and by then few are left to take their room.
 */
function urgencyOf({ shape }: Pod): number {
  if (shape.attractions.length > 0) return 1000
  return shape.spreads.some(isWide) ? -1 : 0
}

/**
 * The scheduler counts a node's other nominees as if they ran there. Two pods of one spread over zones would each be
 * one too many for the other, so a node gets one such nominee.
 */
function nominable(pods: Pod[]): Pod[] {
  const taken = new Set<string>()
  return pods.filter(({ shape, unschedulable }) => {
    const rules = shape.spreads.filter(isWide).map(({ namespaces, selector }) => JSON.stringify([namespaces, selector]))
    if (!unschedulable || rules.some((rule) => taken.has(rule))) return false
    for (const rule of rules) taken.add(rule)
    return true
  })
}
