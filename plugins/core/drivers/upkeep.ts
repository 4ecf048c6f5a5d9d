import {
  type BuildContext,
  fetchKubeconfigs,
  keepCertified,
  lifetimeOf,
  onMachine,
  renewalTime,
  takeSnapshot,
} from '../../kit/bootstrap/index.ts'
import type { BuiltClusterSpec, ClusterState, DriverContext, EtcdSnapshot, Resource } from '../../sdk/index.ts'
import { ensureAutoscalerKeys } from './autoscaler-keys.ts'
import { type MemberContext, membersOf, onAnyMember } from './members.ts'

type Standing = { spec: BuiltClusterSpec; state: ClusterState }

const SCHEDULED = 'scheduled'
const USUAL_SCHEDULE = { everyMs: 3_600_000, kept: 24 }
/** Of those that a person or a workflow asked for. */
const OTHERS_KEPT = 5
/** A new cluster first has its nodes to bring up. */
const FIRST_AFTER_MS = 60_000

export function snapshotCluster(
  { spec, state }: Standing,
  reason: string,
  context: MemberContext & BuildContext,
): Promise<EtcdSnapshot> {
  const { kubernetesVersion = spec.kubernetesVersion } = state
  return onAnyMember(spec, context, (shell, { architecture }) =>
    takeSnapshot(shell, { spec, architecture, reason, kubernetesVersion }, context),
  )
}

async function renewCredentials({ spec, state }: Standing, context: DriverContext<'cluster'>): Promise<number> {
  const due = await renewalTime(spec, context.kept)
  if (Date.now() < due) return due
  // A machine that an earlier release built does not yet renew by itself.
  for (const member of await membersOf(spec, context)) {
    await onMachine(member, context, (shell) => keepCertified(shell, spec)).catch((error: Error) =>
      context.host.progress(`The certificates of ${member.privateAddress} were not seen to: ${error.message}`),
    )
  }
  const member = await onAnyMember(spec, context, async (shell, member) => {
    await fetchKubeconfigs(shell, state.endpoint, context.kept)
    return member
  })
  if (spec.externalAutoscaler) await ensureAutoscalerKeys(spec, member, context)
  // By the machine's own clock, it may not be time yet.
  return Math.max(await renewalTime(spec, context.kept), Date.now() + Math.min(lifetimeOf(spec) / 60, 60_000))
}

async function keepSnapshots(cluster: Standing, createdAt: number, context: DriverContext<'cluster'>): Promise<number> {
  const { etcdSnapshots } = context
  const { everyMs, kept } = cluster.spec.etcdSnapshots ?? USUAL_SCHEDULE
  const dueAfter = ([newest]: EtcdSnapshot[]): number => {
    if (everyMs === null) return Number.POSITIVE_INFINITY
    return newest ? newest.at + everyMs : createdAt + Math.min(everyMs, FIRST_AFTER_MS)
  }
  if (Date.now() >= dueAfter(await etcdSnapshots.list())) await snapshotCluster(cluster, SCHEDULED, context)
  const all = await etcdSnapshots.list()
  const surplus = [
    ...all.filter(({ reason }) => reason === SCHEDULED).slice(kept),
    ...all.filter(({ reason }) => reason !== SCHEDULED).slice(OTHERS_KEPT),
  ]
  for (const { id } of surplus) await etcdSnapshots.drop(id)
  return dueAfter(all)
}

export async function maintain(
  { spec, state, createdAt }: Resource<'cluster'>,
  context: DriverContext<'cluster'>,
): Promise<number> {
  if (spec.attached || !state) return Number.POSITIVE_INFINITY
  const renewal = await renewCredentials({ spec, state }, context)
  return Math.min(renewal, await keepSnapshots({ spec, state }, Date.parse(createdAt), context))
}
