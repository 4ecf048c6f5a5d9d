import { remember } from '../runtime/collections.ts'
import type { Crowd, Layout } from './packing/layout.ts'
import type { Market } from './packing/market.ts'
import type { Snapshot } from './snapshot.ts'

const MOST_REASONS = 5
/** Each takes a look at every offering, so with thousands of unlike pods the rest get only the gist. */
const MOST_EXPLAINED = 100

/** Returns a function that says why no machine was bought for a crowd. */
export function explainer({ templates }: Snapshot, layout: Layout, market: Market): (crowd: Crowd) => string {
  let explained = 0
  return (crowd) => {
    if (++explained > MOST_EXPLAINED) return 'no pool has a machine that suits it and may be bought'
    const obstacles = new Set<string>()
    /** The types, by pool and objection. */
    const misfits = new Map<string, Set<string>>()
    for (const template of templates) {
      const { id, pool, host, offering } = template
      const objection = layout.objection(crowd, layout.berthOf(host))
      if (objection) remember(misfits, `of pool ${pool} ${objection}`, () => new Set()).add(offering.type)
      else if (crowd.group.refused.has(id))
        obstacles.add(`pool ${pool} was tried, and the scheduler did not use its machine`)
      else
        obstacles.add(
          market.obstacleTo(template) ?? `pool ${pool} has no machine with room for the pods that it must join`,
        )
    }
    const objections = [...misfits].map(
      ([rest, types]) => `${types.size === 1 ? [...types].join() : `each of ${types.size} types`} ${rest}`,
    )
    // What keeps a machine that would do from being bought says most.
    return (
      (obstacles.size > 0 ? [...obstacles] : objections).slice(0, MOST_REASONS).join('; ') || 'no pool offers a machine'
    )
  }
}
