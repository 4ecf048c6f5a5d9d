import { costOf } from '../../client/cost.ts'
import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { isLeaving, type Node, type Taint } from '../model/node.ts'
import { belongsToNode, isExpendable, type Pod } from '../model/workloads.ts'
import { DRIVER, HOSTNAME_LABEL, MACHINE_FINALIZER } from '../names.ts'
import {
  isStalled,
  isStarting,
  isStaying,
  JOIN_TIMEOUT_MS,
  nodeOf,
  type PoolMachine,
  poolMachineOf,
} from '../nodes/fleet.ts'
import { MINUTE } from '../runtime/clock.ts'
import type { Catalogue } from './catalogue.ts'
import { type Host, slotsOf } from './host.ts'
import { SCHEDULER_PATIENCE_MS } from './refusals.ts'
import type { ComingMachine, Place, ServingNode, Template } from './snapshot.ts'
import { withVolumes } from './volume-needs.ts'

type Sources = Pick<Context, 'cluster' | 'ledger' | 'clock'> & {
  catalogue: Catalogue
  /** The pods for which the scheduler keeps room, by node. */
  nominees: ReadonlyMap<string, Pod[]>
}

export type Fleet = {
  serving: ServingNode[]
  coming: ComingMachine[]
  bystanders: Host[]
  /** The nodes that are being removed, with the pods that are yet to be evicted. */
  leaving: Pick<ServingNode, 'node' | 'workload'>[]
}

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }
/** A replacement that has not been put to use by then is a node like any other. */
const TAKEOVER_MS = 10 * MINUTE
/** How long after its purchase a machine's purpose counts. */
const NEW_MS = JOIN_TIMEOUT_MS + 5 * MINUTE

/** Sorts the Nodes, and the machines that have none yet, by what they can do for a pod. */
export function surveyNodes(sources: Sources): Fleet {
  const { cluster, ledger } = sources
  const fleet: Fleet = { serving: [], coming: surveyComing(sources), bystanders: [], leaving: [] }
  const coming = new Set(fleet.coming.map(({ host }) => host.name))
  for (const node of cluster.nodes.all()) {
    if (coming.has(node.name)) continue
    const found = poolMachineOf(ledger, node)
    const surveyed = surveyOne(node, found, sources)
    if (isLeaving(node)) {
      fleet.leaving.push(surveyed)
      fleet.bystanders.push({ ...surveyed.host, residents: [] })
    } else if (serves(node, found)) fleet.serving.push(surveyed)
    else fleet.bystanders.push(surveyed.host)
  }
  return fleet
}

function surveyOne(node: Node, found: PoolMachine | undefined, sources: Sources): ServingNode {
  const { cluster, clock, catalogue, nominees } = sources
  const template = found && catalogue.templateFor(found)
  const pods = cluster.podsOn(node.name).map((pod) => (pod.claims.length === 0 ? pod : withVolumesOrBare(pod, sources)))
  const expected = nominees.get(node.name) ?? []
  const isEmpty = pods.every(belongsToNode)
  const readyForMs = clock.now() - node.readyChangedAt
  const { seats, replaces } = purposeOf(found, sources)
  const isNew = found !== undefined && clock.now() - Date.parse(found.machine.createdAt) < NEW_MS
  const isUnproven = isNew && isEmpty && Object.keys(seats).length > 0
  const host = {
    name: node.name,
    kind: template?.id,
    labels: node.labels,
    taints: taintsOf(node, isUnproven ? template : undefined),
    allocatable: { [slotsOf(DRIVER)]: template?.offering.maxVolumes ?? 0, ...catalogue.allocatableOf(node) },
    // An expendable pod is preempted by any pod that we would buy a machine for.
    residents: [...pods.filter((pod) => !isExpendable(pod)), ...expected],
    tried: !isEmpty && readyForMs >= SCHEDULER_PATIENCE_MS,
  }
  return {
    node,
    host,
    pods,
    workload: pods.filter((pod) => !belongsToNode(pod) && !isExpendable(pod) && !pod.deletedAt),
    isEmpty,
    expectsPods: expected.length > 0,
    ...ownershipOf(found),
    seats: isNew ? seats : {},
    replaces: readyForMs < TAKEOVER_MS ? replaces : [],
  }
}

/**
 * A taint that keeps a new node from the very pods it was bought for would be on the next one too. So such a node is
 * taken to be as its template `promised`, which puts its kind on trial rather than having another bought.
 */
function taintsOf(node: Node, promised: Template | undefined): readonly Taint[] {
  const taints = promised?.host.taints ?? node.taints
  return node.cordoned ? [...taints, CORDON] : taints
}

function ownershipOf(found: PoolMachine | undefined): Pick<ServingNode, 'pool' | 'pricePerHour'> {
  return { pool: found?.pool.name, pricePerHour: found ? costOf(found.machine, found.pool.state?.offerings) : 0 }
}

function surveyComing(sources: Sources): ComingMachine[] {
  const { cluster, ledger, clock, nominees } = sources
  const coming: ComingMachine[] = []
  for (const pool of ledger.all('pool')) {
    for (const machine of ledger.children('machine', pool.key)) {
      const node = nodeOf(machine, cluster)
      const template = sources.catalogue.templateFor({ machine, pool })
      if (!template || !isStaying(machine, cluster) || isStalled(machine, clock.now())) continue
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

function purposeOf(found: PoolMachine | undefined, { ledger }: Sources): Omit<Place, 'host'> {
  const { seats = {}, replaces = [] } = found?.machine.spec.purpose ?? {}
  return { seats, replaces: replaces.flatMap((key) => ledger.get('machine', key)?.name ?? []) }
}

/** A pod that runs is where it is, whatever has become of its claims. */
function withVolumesOrBare(pod: Pod, { cluster }: Sources): Pod {
  const checked = withVolumes(pod, cluster)
  return checked.problem === undefined ? checked.value : pod
}
