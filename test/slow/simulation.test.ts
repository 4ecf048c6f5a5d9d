import { availableParallelism } from 'node:os'
import t from 'tap'
import { simulateApart } from '../simulation/child.ts'

const SEEDS = 10_000
const SEEDS_PER_PROCESS = 500

t.setTimeout(0)
t.jobs = availableParallelism()

for (let first = 1; first <= SEEDS; first += SEEDS_PER_PROCESS) {
  const last = first + SEEDS_PER_PROCESS - 1
  t.test(`seeds ${first} to ${last}`, { timeout: 0 }, async (t) => t.equal(await simulateApart(first, last), undefined))
}
