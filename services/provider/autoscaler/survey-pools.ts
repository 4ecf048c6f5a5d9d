import { costOf, mayExist } from '../../client/cost.ts'
import type { Context } from '../context.ts'
import { anchorsOf } from '../load-balancers/networks.ts'
import { isStaying, type Pool } from '../nodes/fleet.ts'
import { sumOf } from '../runtime/collections.ts'
import type { Outages } from './outages.ts'
import type { ComingMachine, PoolState, Snapshot } from './snapshot.ts'

type Sources = Pick<Context, 'cluster' | 'ledger'> & { outages: Outages }

/** After a machine that never joined, until one does. */
const MOST_COMING_WHEN_DOUBTED = 3

/** How many machines each pool has, must have, and may still buy. */
export function surveyPools(
  pools: Pool[],
  coming: ComingMachine[],
  { cluster, ledger, outages }: Sources,
): PoolState[] {
  const anchors = anchorsOf(ledger, cluster)
  return pools.map((pool) => {
    const { min, max, weight = 0 } = pool.spec
    const machines = ledger.children('machine', pool.key)
    const belowMax = { machines: max - machines.filter(mayExist).length, limit: `is at its max of ${max}` }
    const cautious = {
      machines: MOST_COMING_WHEN_DOUBTED - coming.filter((machine) => machine.pool === pool.name).length,
      limit: `buys ${MOST_COMING_WHEN_DOUBTED} machines at a time, since its last never joined`,
    }
    return {
      name: pool.name,
      min: anchors.includes(pool) ? Math.max(min, 1) : min,
      max,
      weight,
      staying: machines.filter((machine) => isStaying(machine, cluster)).length,
      headroom: outages.isDoubted(pool.name) && cautious.machines < belowMax.machines ? cautious : belowMax,
    }
  })
}

export function surveyCost(ledger: Context['ledger']): Snapshot['cost'] {
  const { spec, state } = ledger.cluster() ?? {}
  const ofPool = ({ key, state }: Pool): number =>
    sumOf(ledger.children('machine', key), (machine) => costOf(machine, state?.offerings))
  return {
    perHour: (state?.pricePerHour ?? 0) + sumOf(ledger.all('pool'), ofPool),
    cap: spec?.maxCostPerHour ?? Number.POSITIVE_INFINITY,
  }
}
