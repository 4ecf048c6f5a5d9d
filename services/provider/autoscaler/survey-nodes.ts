import { costOf } from '../../client/cost.ts'
import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isLeaving, type Node, type Taint } from '../model/node.ts'
import { belongsToNode, isExpendable, type Pod } from '../model/workloads.ts'
import { DRIVER, HOSTNAME_LABEL, MACHINE_FINALIZER } from '../names.ts'
import { isStarting, isStaying, nodeOf, type PoolMachine, poolMachineOf } from '../nodes/fleet.ts'
import { MINUTE } from '../runtime/clock.ts'
import type { Catalogue } from './catalogue.ts'
import { type Host, slotsOf } from './host.ts'
import { SCHEDULER_PATIENCE_MS } from './refusals.ts'
import { type ComingMachine, type Place, type ServingNode, type Template, templateId } from './snapshot.ts'
import { withVolumes } from './volume-needs.ts'

export type Sources = Pick<Context, 'cluster' | 'ledger' | 'clock'> & {
  catalogue: Catalogue
  /** The pods for which the scheduler keeps room, by node. */
  nominees: ReadonlyMap<string, Pod[]>
}

export type Fleet = {
  serving: ServingNode[]
  coming: ComingMachine[]
  bystanders: Host[]
  /** The nodes that are being removed, with the pods that are yet to be evicted. */
  leaving: { node: Node; workload: Pod[] }[]
}

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }
/** A replacement that has not been put to use by then is a node like any other. */
const TAKEOVER_MS = 10 * MINUTE

/** Sorts the Nodes, and the machines that have none yet, by what they can do for a pod. */
export function surveyNodes(sources: Sources): Fleet {
  const { cluster, ledger, clock, nominees } = sources
  const fleet: Fleet = { serving: [], coming: surveyComing(sources), bystanders: [], leaving: [] }
  const coming = new Set(fleet.coming.map(({ host }) => host.name))
  for (const node of cluster.nodes.all()) {
    if (coming.has(node.name)) continue
    const found = poolMachineOf(ledger, node)
    const pods = cluster
      .podsOn(node.name)
      .map((pod) => (pod.claims.length === 0 ? pod : withVolumesOrBare(pod, sources)))
    const workload = pods.filter((pod) => !belongsToNode(pod) && !isExpendable(pod) && !pod.deletedAt)
    const expected = nominees.get(node.name) ?? []
    const ageMs = clock.now() - node.readyChangedAt
    const fresh = ageMs < SCHEDULER_PATIENCE_MS
    // An expendable pod is preempted by any pod that we would buy a machine for.
    const residents = [...pods.filter((pod) => !isExpendable(pod)), ...expected]
    const host = { ...hostOf(node, found, sources), residents, tried: !fresh && workload.length > 0 }
    if (isLeaving(node)) {
      fleet.leaving.push({ node, workload })
      fleet.bystanders.push({ ...host, residents: [] })
    } else if (serves(node, found)) {
      const { seats, replaces } = purposeOf(found, sources)
      const pricePerHour = found ? costOf(found.machine, found.pool.state?.offerings) : 0
      const news = { seats: fresh ? seats : {}, replaces: ageMs < TAKEOVER_MS ? replaces : [] }
      fleet.serving.push({
        node,
        host,
        workload,
        pool: found?.pool.name,
        pricePerHour,
        fresh,
        expectsPods: expected.length > 0,
        ...news,
      })
    } else fleet.bystanders.push(host)
  }
  return fleet
}

function surveyComing(sources: Sources): ComingMachine[] {
  const { cluster, ledger, clock, nominees } = sources
  const coming: ComingMachine[] = []
  for (const pool of ledger.all('pool')) {
    for (const machine of ledger.children('machine', pool.key)) {
      const node = nodeOf(machine, cluster)
      const template = templateOf({ machine, pool }, sources)
      if (!template || !isStaying(machine, cluster)) continue
      if (node && !isStarting(node, { machine, pool }, clock.now())) continue
      const { name } = machine
      const early = cluster.podsOn(name).filter((pod) => !belongsToNode(pod))
      const residents = [...template.host.residents, ...early, ...(nominees.get(name) ?? [])]
      const host = { ...template.host, name, labels: { ...template.host.labels, [HOSTNAME_LABEL]: name }, residents }
      coming.push({ host, pool: pool.name, ...purposeOf({ machine, pool }, sources) })
    }
  }
  return coming
}

function serves(node: Node, found: PoolMachine | undefined): boolean {
  return node.ready === 'True' && (found ? isWanted(found.machine) : !node.finalizers.includes(MACHINE_FINALIZER))
}

function templateOf({ machine, pool }: PoolMachine, { catalogue }: Sources): Template | undefined {
  return catalogue.templates().get(templateId(pool.name, machine.spec))
}

function hostOf(node: Node, found: PoolMachine | undefined, sources: Sources): Omit<Host, 'residents' | 'tried'> {
  const template = found && templateOf(found, sources)
  return {
    name: node.name,
    kind: template?.id,
    labels: node.labels,
    taints: node.cordoned ? [...node.taints, CORDON] : node.taints,
    allocatable: { [slotsOf(DRIVER)]: template?.offering.maxVolumes ?? 0, ...sources.catalogue.allocatableOf(node) },
  }
}

function purposeOf(found: PoolMachine | undefined, { ledger }: Sources): Omit<Place, 'host'> {
  const { seats = {}, replaces = [] } = found?.machine.spec.purpose ?? {}
  return { seats, replaces: replaces.flatMap((key) => ledger.get('machine', key)?.name ?? []) }
}

/** A pod that runs is where it is, whatever has become of its claims. */
function withVolumesOrBare(pod: Pod, { cluster }: Sources): Pod {
  const checked = withVolumes(pod, cluster)
  return checked.problem === undefined ? checked.value : pod
}
