import type { Berth, Crowd, Layout } from './layout.ts'
import { fitsIn, type Vector } from './vector.ts'

/** Each choice takes this much of the room that it could, which leaves the rest to set the balance right. */
const STRIDE = 1 / 3

/**
 * Fills a berth from the crowds, so that its resources run out together. Each time it takes the pods whose proportions
 * best match the room that is left, the larger the better: small pods are wanted for the gaps at the end.
 */
export function fill(layout: Layout, berth: Berth, crowds: readonly Crowd[], demand: Vector): void {
  const scales = scalesOf(layout.berthOf(berth.host).free, demand)
  const options = crowds.filter((crowd) => crowd.left > 0 && layout.suits(crowd, berth))
  for (let best = takeBest(options, berth.free, scales); best; best = takeBest(options, berth.free, scales)) {
    const room = layout.room(best, berth)
    const count = Math.ceil(room * STRIDE)
    layout.seat(best, berth, count)
    if (count < room) options.push(best)
  }
}

/** Measures each resource in shares of the machine, and gives less weight to those that the demand would not use up. */
function scalesOf(capacity: Vector, demand: Vector): Vector {
  const pressures = capacity.map((amount, at) => (amount > 0 ? (demand[at] ?? 0) / amount : 0))
  const highest = Math.max(...pressures)
  return capacity.map((amount, at) => (amount > 0 ? (pressures[at] ?? 0) / highest / amount : 0))
}

/** Takes the best match out of the options, and drops those that no longer fit. */
function takeBest(options: Crowd[], free: Vector, scales: Vector): Crowd | undefined {
  let best = -1
  let bestScore = -1
  let kept = 0
  for (const crowd of options) {
    if (!fitsIn(crowd.need, free)) continue
    const score = match(crowd.need, free, scales)
    if (score > bestScore) {
      best = kept
      bestScore = score
    }
    options[kept++] = crowd
  }
  options.length = kept
  return best < 0 ? undefined : options.splice(best, 1)[0]
}

/** The dot product favours the large, and the fourth power of the cosine the well proportioned. */
function match(need: Vector, free: Vector, scales: Vector): number {
  let product = 0
  let square = 0
  let freeSquare = 0
  for (let at = 0; at < scales.length; at++) {
    const scale = scales[at] ?? 0
    if (scale === 0) continue
    const wanted = (need[at] ?? 0) * scale
    const room = (free[at] ?? 0) * scale
    product += wanted * room
    square += wanted * wanted
    freeSquare += room * room
  }
  const cosine2 = (product * product) / (square * freeSquare || 1)
  return product * cosine2 * cosine2
}
