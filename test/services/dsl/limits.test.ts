// How fast each of these is refused is a figure of the benchmark.
import t from 'tap'
import { parseBlueprint } from '../../../services/dsl/index.ts'
import { refusalOf, VERSION } from '../../support/blueprints.ts'
import { HOSTILE_BLUEPRINTS, submit } from '../../support/hostile-blueprints.ts'

for (const [name, { text, refusal }] of Object.entries(HOSTILE_BLUEPRINTS)) {
  t.test(name, async (t) => {
    t.match((await refusalOf(submit(text()))).problems.at(-1), { code: 'limit', message: refusal })
  })
}

t.test('imports without end', async (t) => {
  const endless = (importsOf) => {
    let files = 0
    const load = async (name) => ({ name, text: `${VERSION}imports: [${importsOf(() => `f${++files}`)}]` })
    return refusalOf(parseBlueprint('main', { load, exists: () => false }))
  }
  t.match((await endless((next) => next())).message, "'f100' is imported deeper than the limit of 100 levels")
  t.match((await endless((next) => [next(), next()])).message, "'f1001' is past the limit of 1000 imports")
})

t.test('imports that hold nothing but comments still count', async (t) => {
  const comment = `#${'-'.repeat(15 * 2 ** 20)}`
  const load = async (name) => ({ name, text: name === 'main' ? `${VERSION}imports: [a, b, c, d, e, f]` : comment })
  t.match((await refusalOf(parseBlueprint('main', { load, exists: () => false }))).message, "the contents of 'f'")
})
