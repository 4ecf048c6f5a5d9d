/** What one thing takes of each quota, by the quota's name. */
export type Cost = Record<string, number>

/** So many things, each of which may be had at any of these costs. The smallest comes first. */
export type Order = { count: number; costs: Cost[] }

export type Quota = { title: string; used: number; limit: number }

/** The quotas that keep some of the orders from being met. `room` is what is left of each. Any other has no limit. */
export function exhausted(room: ReadonlyMap<string, number>, orders: Order[]): Set<string> {
  const left = new Map(room)
  const fitting = ([name, amount]: [string, number]): number =>
    Math.max(Math.floor((left.get(name) ?? Infinity) / amount), 0)
  const short = new Set<string>()
  // Those with little choice go first, or others might take the only room that they can use.
  for (const { count, costs } of orders.toSorted((one, other) => one.costs.length - other.costs.length)) {
    const options = costs.map((cost) => Object.entries(cost))
    let unmet = count
    for (const cost of options) {
      const taken = Math.min(unmet, ...cost.map(fitting))
      for (const [name, amount] of cost) left.set(name, (left.get(name) ?? Infinity) - taken * amount)
      unmet -= taken
    }
    for (const [name] of options.flat().filter((part) => fitting(part) < unmet)) short.add(name)
  }
  return short
}

/** The same, in words, from the quotas by their names. Empty when all fits. */
export function shortQuotas(quotas: ReadonlyMap<string, Quota>, orders: Order[]): string {
  const short = exhausted(new Map([...quotas].map(([name, { used, limit }]) => [name, limit - used])), orders)
  return [...quotas]
    .filter(([name]) => short.has(name))
    .map(([, { title, used, limit }]) => `${title} (${used} of ${limit} in use)`)
    .join(', ')
}
