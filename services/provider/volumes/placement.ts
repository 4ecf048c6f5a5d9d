import type { LedgerMirror } from '../ledger/mirror.ts'
import { isWanted } from '../ledger/orders.ts'
import { matchesTerms } from '../model/selectors.ts'
import type { StorageClass } from '../model/storage.ts'
import { labelsFor, poolMachineNamed } from '../nodes/fleet.ts'
import type { Checked } from '../runtime/errors.ts'

export type Placement = { network: string | null; zone: string }

/** Beside the node that the scheduler chose. */
export function placeBeside(node: string, ledger: LedgerMirror): Checked<Placement> {
  const found = poolMachineNamed(ledger, node)
  if (!found) return { problem: `The scheduler chose node ${node}, which is in none of the cluster's pools.` }
  return { value: { network: found.pool.parent, zone: found.machine.spec.zone } }
}

/** In a zone that the class allows and a pool can reach; of those, the one with the most machines. */
export function placeAnywhere({ name, nodeAffinity }: StorageClass, ledger: LedgerMirror): Checked<Placement> {
  const options = ledger
    .all('pool')
    .filter(isWanted)
    .flatMap((pool) =>
      (pool.state?.offerings ?? [])
        .filter(
          (offering) => !nodeAffinity || matchesTerms(nodeAffinity, { name: '', labels: labelsFor(pool, offering) }),
        )
        .map(({ zone }) => {
          const machines = ledger.children('machine', pool.key).filter(({ spec }) => spec.zone === zone)
          return { network: pool.parent, zone, machines: machines.length }
        }),
    )
  const [best] = options.sort((a, b) => b.machines - a.machines)
  if (best) return { value: best }
  return {
    problem: `No pool is in a zone that StorageClass ${name} allows. Change its allowedTopologies, or add a pool.`,
  }
}
