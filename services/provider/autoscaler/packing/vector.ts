/** An amount of each of a layout's resources, in its order. Packing compares millions, so they have no names. */
export type Vector = Float64Array

export function fitsIn(need: Vector, free: Vector): boolean {
  for (let at = 0; at < need.length; at++) {
    const wanted = need[at] ?? 0
    if (wanted > 0 && wanted > (free[at] ?? 0)) return false
  }
  return true
}

/** How many times `need` fits in `free`. */
export function timesIn(need: Vector, free: Vector): number {
  let times = Number.POSITIVE_INFINITY
  for (let at = 0; at < need.length; at++) {
    const wanted = need[at] ?? 0
    if (wanted > 0) times = Math.min(times, Math.floor((free[at] ?? 0) / wanted))
  }
  return Math.max(0, times)
}

export function addTo(sum: Vector, more: Vector, times: number): void {
  for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] ?? 0) + (more[at] ?? 0) * times
}

export function dot(one: Vector, other: Vector): number {
  let sum = 0
  for (let at = 0; at < one.length; at++) sum += (one[at] ?? 0) * (other[at] ?? 0)
  return sum
}

export function lesserOf(one: Vector, other: Vector): Vector {
  return one.map((amount, at) => Math.min(amount, other[at] ?? 0))
}
