import type { Resource } from '../../../plugins/sdk/index.ts'
import { formatCost } from '../../client/cost.ts'
import { ownerOf, sizeOf } from '../../client/describe.ts'
import type { Cluster, MixedImage } from '../../client/index.ts'
import { table } from './output.ts'

const DECISIONS_SHOWN = 10

function tableIfAny<Row extends object>(rows: Row[], columns: (keyof Row & string)[]): string | undefined {
  return rows.length > 0 ? table(rows, columns) : undefined
}

function upkeepOf({ deployment_id, is_attached, last_snapshot_at, outdated_machines = [] }: Cluster): string {
  const lines = [
    !is_attached &&
      (last_snapshot_at
        ? `Its last etcd snapshot is of ${last_snapshot_at.replace(/\.\d+/, '')}.`
        : 'It has no etcd snapshot yet.'),
    outdated_machines.length > 0 &&
      `${outdated_machines.length} of its machines differ from what their pool now makes. \`slipway clusters upgrade ${deployment_id}\` replaces them.`,
  ]
  return lines.filter(Boolean).join('\n')
}

function describeMixed(mixed: MixedImage[]): string | undefined {
  const rows = mixed.flatMap(({ image, digests }) =>
    digests.map((one) => ({ ...one, image, digest: one.digest.slice(0, 19), such_as: one.pod })),
  )
  const listed = tableIfAny(rows, ['image', 'digest', 'containers', 'such_as'])
  return listed && `These tags run as different images. Name one digest in their workloads.\n${listed}`
}

export function describeCluster(cluster: Cluster, mixed: MixedImage[]): string {
  const { deployment_id, kubernetes_version, endpoint, phase, cost_per_hour, max_cost_per_hour: cap } = cluster
  const pools = cluster.pools.map((pool) => ({ ...pool, pool: pool.name, 'cost/h': formatCost(pool.cost_per_hour) }))
  const machines = cluster.machines.map((machine) => ({
    ...machine,
    machine: machine.name,
    type: machine.spot ? `${machine.type} (spot)` : machine.type,
    'cost/h': formatCost(machine.cost_per_hour),
  }))
  const pending = cluster.pending.map(({ pod, count, reason }) => ({
    pending: count > 1 ? `${pod} and ${count - 1} more` : pod,
    reason,
  }))
  const decisions = cluster.decisions.slice(-DECISIONS_SHOWN).map(({ at, action, subject, reason }) => ({
    time: at.replace(/\.\d+/, ''),
    decision: `${action} ${subject}`,
    reason,
  }))
  const balancers = (cluster.load_balancers as Resource<'load_balancer'>[]).map((balancer) => ({
    load_balancer: ownerOf(balancer),
    address: balancer.state?.address,
    phase: balancer.phase,
  }))
  const volumes = (cluster.volumes as Resource<'volume'>[]).map((volume) => ({
    volume: ownerOf(volume),
    size: sizeOf(volume.state?.sizeBytes ?? volume.spec.sizeBytes),
    zone: volume.state?.zone ?? volume.spec.zone,
    phase: volume.phase,
  }))
  const paragraphs = [
    `${deployment_id}: Kubernetes ${kubernetes_version} at ${endpoint}, ${phase}
Its machines cost ${formatCost(cost_per_hour)} an hour${cap === null ? '' : `, of at most ${formatCost(cap)}`}.`,
    upkeepOf(cluster),
    tableIfAny(pools, ['pool', 'cloud', 'machines', 'min', 'max', 'weight', 'cost/h']),
    table(machines, ['machine', 'pool', 'type', 'zone', 'address', 'phase', 'node', 'cost/h']),
    tableIfAny(balancers, ['load_balancer', 'address', 'phase']),
    tableIfAny(volumes, ['volume', 'size', 'zone', 'phase']),
    describeMixed(mixed),
    tableIfAny(pending, ['pending', 'reason']),
    tableIfAny(decisions, ['time', 'decision', 'reason']),
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}
