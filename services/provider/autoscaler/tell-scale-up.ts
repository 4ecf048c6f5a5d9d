import type { AutoscalerReport } from '../../client/index.ts'
import type { Context } from '../context.ts'
import { keyOf } from '../kube/objects.ts'
import type { Pod } from '../model/workloads.ts'
import { groupBy } from '../runtime/collections.ts'
import type { PlannedPurchase, ScaleUpPlan } from './plan-scale-up.ts'
import { describeKind, type Snapshot, type Unhelped } from './snapshot.ts'

/** `bought` has the names of the machines that were ordered. */
type Round = { snapshot: Snapshot; plan: ScaleUpPlan; bought: Map<PlannedPurchase, string> }

const ON_ITS_WAY = 'its machine is on its way'

/** The others are about to be evicted. */
const unbound = (pods: Pod[]): Pod[] => pods.filter(({ nodeName }) => !nodeName)

/** Tells what each pod waits for, in its events and in the report. */
export function tellOfScaleUp({ snapshot, plan, bought }: Round, { events, report }: Context): void {
  for (const [{ template, pods }, name] of bought) {
    for (const pod of unbound(pods))
      events.normal(pod, 'TriggeredScaleUp', `Adding ${name}, a ${describeKind(template.offering)}`)
  }
  for (const { pods, reason } of plan.unhelped) {
    for (const pod of unbound(pods)) events.warning(pod, 'NotTriggerScaleUp', `No new machine can help: ${reason}`)
  }
  const nodes = new Set(snapshot.serving.map(({ host }) => host.name))
  const seated = [...plan.seating].map(([name, pods]) => ({
    pods,
    reason: nodes.has(name) ? 'a node has room, and it waits for the scheduler' : ON_ITS_WAY,
  }))
  const ordered = [...bought.keys()].map(({ pods }) => ({ pods, reason: ON_ITS_WAY }))
  report.pending(summarise([...plan.unhelped, ...seated, ...ordered]))
}

export function tellOfOthersScaling({ pending }: Snapshot, { report }: Context): void {
  report.pending(summarise(pending.map(({ pods }) => ({ pods, reason: 'scaling is left to Cluster Autoscaler' }))))
}

function summarise(waits: Unhelped[]): AutoscalerReport['pending'] {
  return [...groupBy(waits, ({ reason }) => reason)].flatMap(([reason, alike]) => {
    const pods = unbound(alike.flatMap(({ pods }) => pods))
    return pods[0] ? [{ pod: keyOf(pods[0]), count: pods.length, reason }] : []
  })
}
