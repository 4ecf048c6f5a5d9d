import { solve } from 'yalps'
import { bulkOf } from '../snapshot.ts'
import { dot, type Vector } from './vector.ts'

export type Priced = { free: Vector; price: number }

/** The share of the worth that goes by size alone, so that no pod is worth nothing for needing only what is plentiful. */
const SIZE_SHARE = 0.1

/**
 * What a unit of each resource is worth, given all that is wanted and all that is on sale.
 *
 * These are the shadow prices of buying the demand from fractions of machines. At them, no machine is worth more than
 * it costs, and those that the cheapest mix would use are worth just that. So a machine's load, divided by its price,
 * says how near to the best possible it comes.
 */
export function shadowPrices(resources: string[], demand: Vector, machines: Priced[]): Vector {
  const bySize = Float64Array.from(resources, (name) => bulkOf({ [name]: 1 }))
  const dearest = Math.max(...machines.map(({ price }) => price))
  // The solver needs numbers near 1, and cannot price what is unlimited or not to be had.
  const scales = resources.map((_, at) => Math.max(...machines.map(({ free }) => free[at] ?? 0)))
  const priced = [...scales.entries()].filter(
    ([at, most]) => most > 0 && Number.isFinite(most) && (demand[at] ?? 0) > 0,
  )
  const largest = Math.max(...priced.map(([at, most]) => (demand[at] ?? 0) / most))
  const { status, variables } = solve<number, number>({
    direction: 'maximize',
    objective: -1,
    constraints: machines.map(({ price }, index) => [index, { max: price / dearest }]),
    variables: priced.map(([at, most]) => [
      at,
      [
        [-1, (demand[at] ?? 0) / most / largest],
        ...machines.map(({ free }, index): [number, number] => [index, Math.max(0, free[at] ?? 0) / most]),
      ],
    ]),
  })
  const solved = new Map(status === 'optimal' ? variables : [])
  const byScarcity = Float64Array.from(scales, (most, at) => (solved.get(at) ?? 0) / (most || 1))
  const [sizeTotal, scarcityTotal] = [dot(bySize, demand), dot(byScarcity, demand) || 1]
  return bySize.map(
    (size, at) => (SIZE_SHARE * size) / sizeTotal + ((1 - SIZE_SHARE) * (byScarcity[at] ?? 0)) / scarcityTotal,
  )
}
