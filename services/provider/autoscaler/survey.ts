import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import { hasTaint, isInitialised, isLeaving, type Node, type Taint } from '../model/node.ts'
import type { Amounts } from '../model/quantity.ts'
import { belongsToNode, wantsMachine } from '../model/workloads.ts'
import { MACHINE_FINALIZER, NOT_READY_TAINT } from '../names.ts'
import { JOIN_TIMEOUT_MS, type Machine, type Pool, poolMachineOf } from '../nodes/fleet.ts'
import { MINUTE } from '../runtime/clock.ts'
import { DISK_SLOTS, emptyHost, withPods } from './host.ts'
import { groupByShape, type ServingNode, type Snapshot, type Template, templateId } from './snapshot.ts'
import { daemonShapes, templateOf } from './templates.ts'
import { shapeWithVolumes } from './volume-needs.ts'

type Sources = Pick<Context, 'cluster' | 'ledger' | 'clock'>

/** Time enough for the scheduler to try every waiting pod on a new node. */
export const SCHEDULER_PATIENCE_MS = MINUTE

const CORDON: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }

/** Takes the snapshot that the planners work on. */
export function survey(sources: Sources): Snapshot {
  const { ledger } = sources
  const pools = ledger.all('pool').filter(isWanted)
  const templates = templatesOf(pools, sources)
  const snapshot: Snapshot = {
    pools: [],
    templates: [...templates.values()].sort((a, b) => (a.id < b.id ? -1 : 1)),
    coming: [],
    ...surveyNodes(templates, sources),
    ...surveyPendingPods(sources),
  }
  for (const pool of pools) {
    const machines = ledger.children('machine', pool.key)
    const staying = machines.filter((machine) => isStaying(machine, sources))
    const { min, max } = pool.spec
    snapshot.pools.push({
      name: pool.name,
      key: pool.key,
      min,
      max,
      staying: staying.length,
      existing: machines.length,
    })
    const coming = staying.filter((machine) => isComing(machine, sources))
    snapshot.coming.push(...coming.flatMap((machine) => templates.get(templateId(pool.name, machine.spec)) ?? []))
  }
  return snapshot
}

export function isStaying(machine: Machine, { cluster }: Pick<Sources, 'cluster'>): boolean {
  const node = cluster.nodes.get(machine.name)
  return isWanted(machine) && !(node && isLeaving(node))
}

/** The moments between a Node's turning Ready and the removal of its taints must not pass for a lack of room. */
function isStarting(node: Node): boolean {
  return node.ready === 'False' || (node.ready === 'True' && (!isInitialised(node) || hasTaint(node, NOT_READY_TAINT)))
}

function isComing(machine: Machine, { cluster, clock }: Sources): boolean {
  const node = cluster.nodes.get(machine.name)
  if (!node) return true
  // Age alone tells nothing: the machine may have waited for a provider that was away.
  const isAiling =
    node.ready === 'False' && isInitialised(node) && clock.now() - Date.parse(machine.createdAt) > JOIN_TIMEOUT_MS
  return isStarting(node) && !isAiling
}

function templatesOf(pools: Pool[], { cluster, ledger }: Sources): Map<string, Template> {
  const daemons = daemonShapes(cluster.daemonSets.all(), cluster.pods.all())
  const templates = pools.flatMap((pool) => {
    const measured = new Map<string, Amounts>()
    for (const { name, spec } of ledger.children('machine', pool.key)) {
      const node = cluster.nodes.get(name)
      if (node?.ready === 'True') measured.set(spec.type, node.allocatable)
    }
    return (pool.state?.offerings ?? []).map((offering) =>
      templateOf(pool, offering, daemons, measured.get(offering.type)),
    )
  })
  return new Map(templates.map((template) => [template.id, template]))
}

function surveyNodes(
  templates: Map<string, Template>,
  { cluster, ledger, clock }: Sources,
): Pick<Snapshot, 'serving' | 'bystanders' | 'displaced'> {
  const serving: ServingNode[] = []
  const bystanders: Snapshot['bystanders'] = []
  const displaced: ServingNode['workload'] = []
  for (const node of cluster.nodes.all()) {
    const found = poolMachineOf(ledger, node)
    const template = found && templates.get(templateId(found.pool.name, found.machine.spec))
    const pods = cluster.podsOn(node.name).map((pod) => {
      const shape = shapeWithVolumes(pod, cluster)
      return { pod, shape: shape.problem === undefined ? shape.value : pod.shape }
    })
    const workload = pods.filter(({ pod }) => !belongsToNode(pod) && !pod.expendable && !pod.deletedAt)
    if (isLeaving(node)) {
      displaced.push(...workload)
      continue
    }
    const host = hostOf(node, pods, template)
    const hasMachine = found ? isWanted(found.machine) : !node.finalizers.includes(MACHINE_FINALIZER)
    const isUp = node.ready === 'True' && !(found && isStarting(node))
    const fresh = clock.now() - node.readyChangedAt < SCHEDULER_PATIENCE_MS
    if (hasMachine && isUp) serving.push({ node, host, workload, pool: found?.pool.name, template, fresh })
    else bystanders.push(host)
  }
  return { serving, bystanders, displaced: groupByShape(displaced) }
}

function hostOf(node: Node, pods: ServingNode['workload'], template: Template | undefined): ServingNode['host'] {
  const taints = node.cordoned ? [...node.taints, CORDON] : node.taints
  const allocatable = { ...node.allocatable, [DISK_SLOTS]: template?.offering.maxVolumes ?? 0 }
  // An expendable pod is preempted by any pod that we would buy a machine for.
  const shapes = pods.filter(({ pod }) => !pod.expendable).map(({ shape }) => shape)
  return withPods(emptyHost(node.name, node.labels, taints, allocatable), shapes)
}

function surveyPendingPods({ cluster }: Sources): Pick<Snapshot, 'pending' | 'stuck'> {
  const pending: ServingNode['workload'] = []
  const stuck: Snapshot['stuck'] = []
  for (const pod of cluster.pods.all().filter(wantsMachine)) {
    const shape = shapeWithVolumes(pod, cluster)
    if (shape.problem === undefined) pending.push({ pod, shape: shape.value })
    else stuck.push({ pod, reason: shape.problem })
  }
  return { pending: groupByShape(pending), stuck }
}
