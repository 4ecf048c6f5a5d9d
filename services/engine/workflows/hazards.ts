import type { ClusterSpec } from '../../../plugins/sdk/index.ts'
import type { ResourceRecord } from '../../store/index.ts'
import { type Deployment, exists } from '../deployment.ts'
import { isAttachedCluster, machineKeysOf } from '../ledger/clusters.ts'
import { holdsData, PROVIDER, userOf } from '../ledger/records.ts'
import { Refusal } from '../refusal.ts'
import type { Selection } from './selection.ts'

/** What a person has asked for, of the instances that a workflow is about to take down. */
export type Consent = {
  /** Those that they asked to remove, rather than to heal, scale or update. */
  named: Selection
  deleteVolumes: boolean
}

/** Refuses to take down what is protected, or would take data with it unasked. */
export function refuseHazards(
  deployment: Deployment,
  live: ResourceRecord[],
  doomed: Selection,
  consent: Consent,
): void {
  const isProtected = (id: string): boolean => {
    const instance = deployment.instance(id)
    return exists(instance.state) && deployment.nodeOf(instance).properties.protect === true
  }
  const protectedIds = [...doomed].filter(isProtected)
  if (protectedIds.length > 0) {
    throw new Refusal(
      'illegal_action_error',
      `This would delete ${protectedIds.join(', ')}, which \`protect: true\` forbids. Nothing was changed. ` +
        'To delete it, first update the deployment with `protect: false`.',
    )
  }

  const going = live.filter((record) => doomed.has(record.owner))
  const unasked = going.filter((record) => !consent.named.has(record.owner))
  const cluster = unasked.find((record) => record.kind === 'cluster' && record.state !== null)
  if (cluster) {
    const loss = isAttachedCluster(cluster)
      ? `all the nodes and load balancers that Slipway gave to ${cluster.owner}`
      : `the control plane of ${cluster.owner}, and with it every object in the cluster`
    const remedy =
      cluster.phase === 'lost' && !isAttachedCluster(cluster)
        ? `To rebuild it from its last snapshot, run \`slipway clusters restore ${deployment.record.id}\`. To start afresh,`
        : 'If that is what you want,'
    throw new Refusal(
      'illegal_action_error',
      `This would delete ${loss}. Nothing was changed. ${remedy} uninstall the deployment and install it again.`,
    )
  }
  refuseLosingQuorum(live, doomed, unasked)

  const provided = going.some((record) => record.kind === 'cluster')
    ? live.filter(({ owner }) => owner === PROVIDER)
    : []
  refuseUntaken(provided)
  if (!consent.deleteVolumes) refuseDisks([...(going.some(isAttachedCluster) ? [] : provided), ...unasked])
}

/** Of a control plane that stays, most machines must stay too, or its etcd can never agree on anything again. */
function refuseLosingQuorum(live: ResourceRecord[], doomed: Selection, unasked: ResourceRecord[]): void {
  const cluster = live.find(({ kind, state, owner }) => kind === 'cluster' && state !== null && !doomed.has(owner))
  if (!cluster) return
  const members = machineKeysOf(cluster.spec as ClusterSpec)
  if (!unasked.some(({ key }) => members.includes(key))) return
  const staying = live.filter(
    ({ key, phase, owner }) => members.includes(key) && phase !== 'lost' && !doomed.has(owner),
  )
  if (staying.length > members.length / 2) return
  throw new Refusal(
    'illegal_action_error',
    `This would leave the control plane of ${cluster.owner} with ${staying.length} of its ${members.length} machines, ` +
      'and it needs most of them. Nothing was changed.',
  )
}

/** A snapshot cannot be kept before it is taken, and its disk would go with it. */
export function refuseUntaken(records: ResourceRecord[]): void {
  const untaken = records.find(
    ({ kind, phase, spec, state }) => kind === 'snapshot' && phase === 'pending' && spec.retain && !state,
  )
  if (!untaken) return
  throw new Refusal(
    'illegal_action_error',
    `${userOf(untaken)} is to be retained, and is still being taken. Nothing was changed. Wait until it is ready.`,
  )
}

/** Refuses if any of these resources is a disk or a snapshot that may hold data, and would not be kept. */
export function refuseDisks(records: ResourceRecord[]): void {
  const disks = records
    .filter(holdsData)
    .filter(({ phase, adopted, spec }) => !adopted && spec.retain !== true && phase !== 'lost' && phase !== 'deleting')
    .map(nameDisk)
  if (disks.length === 0) return
  throw new Refusal(
    'illegal_action_error',
    `This would delete ${disks.length === 1 ? 'a disk and all that it holds' : 'these disks and all that they hold'}:\n` +
      `${disks.map((disk) => `  ${disk}\n`).join('')}Nothing was changed. To go ahead, pass -p delete_volumes=true.`,
    { disks },
  )
}

function nameDisk({ kind, name, subject, owner, spec, key }: ResourceRecord): string {
  if (kind === 'snapshot') return `${name} (snapshot ${subject?.namespace}/${subject?.name}, key ${key})`
  const user = subject ? `claim ${subject.namespace}/${subject.name}` : owner
  const gibibytes = Number((Number(spec.sizeBytes) / 2 ** 30).toPrecision(3))
  return `${name} (${gibibytes} GiB, of ${user}, key ${key})`
}
