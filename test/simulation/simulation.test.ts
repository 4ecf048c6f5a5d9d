import t from 'tap'
import { simulateApart } from './child.ts'
import { MUTANTS } from './mutants.ts'
import { simulate } from './story.ts'
import { FAULTS } from './world.ts'

const SEEDS = 200

t.setTimeout(900_000)

t.test(
  `in ${SEEDS} stories the cloud holds what the ledger says after install, and nothing after uninstall`,
  async (t) => {
    t.setTimeout(900_000)
    const struck = new Set()
    let twins = 0
    for (let seed = 1; seed <= SEEDS; seed++) {
      const world = await simulate(seed)
      for (const fault of world.struck.keys()) struck.add(fault)
      twins += [...world.cloud.made.values()].filter((count) => count > 1).length
    }
    t.strictSame(
      FAULTS.filter((fault) => !struck.has(fault)),
      [],
      'every kind of fault struck',
    )
    t.ok(twins > 0, `late calls doubled ${twins} resources, and each twin was removed`)
  },
)

t.test('a seed always tells the same story', async (t) => {
  const [first, again, other] = [await simulate(7), await simulate(7), await simulate(8)]
  t.strictSame(again.history, first.history)
  t.notSame(other.history, first.history)
})

for (const mutant of Object.keys(MUTANTS)) {
  t.test(`it fails when ${mutant}`, async (t) => {
    t.setTimeout(900_000)
    t.match(await simulateApart(1, SEEDS, mutant), /^Seed \d+: (After \w+, the cloud holds|uninstall never succeeds)/)
  })
}
