import type { Resource, ResourceKind } from '../../../plugins/sdk/index.ts'
import { costOf } from '../../client/cost.ts'
import type { Cluster } from '../../client/index.ts'
import { machineKeysOf } from '../../engine/ledger/clusters.ts'

type Machine = Omit<Cluster['machines'][number], 'node'>

export const ofKind = <Kind extends ResourceKind>(live: Resource[], kind: Kind): Resource<Kind>[] =>
  live.filter((resource) => resource.kind === kind) as Resource<Kind>[]

/** Prices add up to such as 0.060000000000000005. */
const rounded = (price: number): number => Number(price.toFixed(6))

export const totalOf = (machines: Machine[]): number =>
  rounded(machines.reduce((sum, machine) => sum + machine.cost_per_hour, 0))

/** The machines among a deployment's live resources, each with its pool and its price. */
export function machinesOf(live: Resource[]): Machine[] {
  const [cluster] = ofKind(live, 'cluster')
  const pools = ofKind(live, 'pool')
  const controlPlane = cluster ? machineKeysOf(cluster.spec) : []
  return ofKind(live, 'machine').map((machine) => {
    const { key, name, parent, cloud, spec, state, phase } = machine
    const pool = pools.find((one) => one.key === parent)
    return {
      name,
      pool: pool?.name ?? null,
      cloud,
      type: spec.type,
      zone: spec.zone,
      spot: spec.spot ?? false,
      cost_per_hour: controlPlane.includes(key)
        ? rounded((cluster?.state?.pricePerHour ?? 0) / controlPlane.length)
        : costOf(machine, pool?.state?.offerings),
      address: state?.privateAddress ?? null,
      phase,
    }
  })
}
