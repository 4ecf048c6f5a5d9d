import type { Context } from '../context.ts'
import { leavingTaint, NODE, type Node, taintsWithout } from '../model/node.ts'
import { EXCLUDED_BY_US, EXCLUSION_LABEL, LEAVING_TAINT, REMOVAL_ANNOTATION } from '../names.ts'
import type { Machine } from './fleet.ts'

type Removal = 'unneeded' | 'surplus' | 'ailing' | 'deleted' | 'reclaimed' | 'outdated'

/** Starts a Node's retirement. The marks on the Node are its only record, and all that a restarted provider needs. */
export async function dismiss(node: Node, removal: Removal, why: string, context: Context): Promise<void> {
  const { kube, events, ledger, report, clock } = context
  ledger.assertCurrent()
  await kube.patch(node, {
    metadata: {
      annotations: { [REMOVAL_ANNOTATION]: removal },
      labels: { [EXCLUSION_LABEL]: node.labels[EXCLUSION_LABEL] ?? EXCLUDED_BY_US },
    },
    spec: { taints: [...taintsWithout(node, LEAVING_TAINT), leavingTaint(clock.now())] },
  })
  events.normal(node, 'ScaleDown', `Removing the node, because ${why}`)
  report.decide(removal === 'ailing' ? 'repair' : 'remove', node.name, why)
}

/** Takes the marks of a retirement away. */
export async function reinstate(node: Node, { kube }: Context): Promise<void> {
  const labels = node.labels[EXCLUSION_LABEL] === EXCLUDED_BY_US ? { [EXCLUSION_LABEL]: null } : {}
  await kube.patch(node, {
    metadata: { annotations: { [REMOVAL_ANNOTATION]: null }, labels },
    spec: { taints: taintsWithout(node, LEAVING_TAINT) },
  })
}

/** Releases a machine that has nothing to drain. */
export async function discard(machine: Machine, why: string, { ledger, report, signal }: Context): Promise<void> {
  await ledger.release(machine, signal)
  report.decide('remove', machine.name, why)
}

/** Shows that a machine has not joined just now. The Node of its name, if there is one, may be another machine's. */
export function confirmUnjoined({ name }: Machine, { cluster, kube }: Context): Promise<void> {
  return kube.confirm(NODE, { name }, cluster.nodes.get(name))
}
