import type { V1NodeSelectorTerm } from '@kubernetes/client-node'
import type { LedgerMirror } from '../ledger/mirror.ts'
import { isWanted } from '../ledger/orders.ts'
import { matchesTerms } from '../model/selectors.ts'
import type { Claim, StorageClass } from '../model/storage.ts'
import { labelsFor, poolMachineNamed, zonesTaken } from '../nodes/fleet.ts'
import { groupBy } from '../runtime/collections.ts'
import type { Checked } from '../runtime/errors.ts'
import type { DiskOrSnapshot } from './disks.ts'

type Placement = { network: string | null; zone: string }

/** In a zone that the affinity allows and a pool can reach; of those, the one with the most machines. */
export function placeAnywhere(
  affinity: V1NodeSelectorTerm[] | undefined,
  ledger: LedgerMirror,
  network?: string | null,
): Placement | undefined {
  const outOfReach = zonesTaken(ledger, ({ owner }) => owner !== 'provider')
  const options = ledger
    .all('pool')
    .filter((pool) => isWanted(pool) && pool.parent === (network ?? pool.parent))
    .flatMap((pool) => {
      const allowed = (pool.state?.offerings ?? [])
        .filter(({ isHost, zone }) => !isHost || !outOfReach.has(`${pool.parent}/${zone}`))
        .filter((offering) => !affinity || matchesTerms(affinity, { name: '', labels: labelsFor(pool, offering) }))
      const held = groupBy(ledger.children('machine', pool.key), ({ spec }) => spec.zone)
      return allowed.map(({ zone }) => ({ network: pool.parent, zone, machines: held.get(zone)?.length ?? 0 }))
    })
  return options.sort((a, b) => b.machines - a.machines)[0]
}

/** A copy is made in its source's network. */
export function placeFor(
  { selectedNode }: Claim,
  { name, nodeAffinity }: StorageClass,
  source: DiskOrSnapshot | undefined,
  ledger: LedgerMirror,
): Checked<Placement> {
  if (!selectedNode) {
    const value = placeAnywhere(nodeAffinity, ledger, source?.parent)
    if (value) return { value }
    return {
      problem: `No pool is in a zone that StorageClass ${name} allows. Change its allowedTopologies, or add a pool.`,
    }
  }
  const found = poolMachineNamed(ledger, selectedNode)
  if (!found) return { problem: `The scheduler chose node ${selectedNode}, which is in none of the cluster's pools.` }
  if (source && source.parent !== found.pool.parent) {
    return {
      problem: `The scheduler chose node ${selectedNode}, which is not in the network of the data source. Have the pod select a pool that is.`,
    }
  }
  return { value: { network: found.pool.parent, zone: found.machine.spec.zone } }
}
