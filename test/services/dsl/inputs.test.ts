import t from 'tap'
import { keepStrings } from '../../../services/dsl/index.ts'
import { planOf, problemsOf, refusalOf, VERSION } from '../../support/blueprints.ts'

const DISK = 'data_types: { Disk: { properties: { size: { type: integer, default: 1 }, kind: { default: hdd } } } }\n'
const declaring = (declaration) => `${VERSION}${DISK}inputs: { n: ${declaration} }`
const valueOf = async (declaration, given) => (await planOf(declaring(declaration), given)).inputs.n

t.test('text is converted by the declared type', async (t) => {
  const conversions = [
    ['integer', '010', 10],
    ['integer', '9007199254740993', { $int: '9007199254740993' }],
    ['float', '1e-3', 0.001],
    ['boolean', 'TRUE', true],
    ['boolean', 'no', false],
    ['list', '[a, 1]', ['a', 1]],
    ['dict', '{"a": 1}', { a: 1 }],
    ['Disk', '{size: 2}', { size: 2, kind: 'hdd' }],
    ['string', '010', '010'],
  ] as const
  for (const [type, n, value] of conversions)
    t.strictSame(await valueOf(`{ type: ${type} }`, { n }), value, `${type} ${n}`)
  t.equal(await valueOf('{}', { n: 'true' }), 'true', 'and stays text without one')
})

t.test('a string that a file quoted is not converted', async (t) => {
  t.equal(await valueOf('{ type: string }', keepStrings({ n: '3' })), '3')
  t.match(await problemsOf(valueOf('{ type: integer }', keepStrings({ n: '3' }))), [
    'but is a string (remove the quotes)',
  ])
})

t.test('an input that is not given takes its default, that of its data type, or null if it is optional', async (t) => {
  t.equal(await valueOf('{ default: false }', {}), false)
  t.strictSame(await valueOf('{ type: Disk }', {}), { size: 1, kind: 'hdd' })
  t.equal(await valueOf('{ type: integer, required: false, constraints: [{ greater_than: 1 }] }', {}), null)
})

t.test('every missing, unknown and mistyped input is reported at once', async (t) => {
  const text = `${VERSION}inputs: { image: {}, count: { type: integer }, zone: { default: null } }`
  t.strictSame(await problemsOf(planOf(text, { imgae: 'x', count: 'many' })), [
    "the blueprint has no input 'imgae' (did you mean 'image'?)",
    "the required input 'image' has no value (give it with -i image=VALUE)",
    "input 'count' must be of type integer, but is a string",
    "the required input 'zone' has no value (give it with -i zone=VALUE)",
  ])
})

t.test('each constraint takes what it should and refuses the rest', async (t) => {
  const cases = [
    ['equal: 2.0', 2, 3],
    ['greater_than: 1', 2, 1],
    ['greater_or_equal: 1', 1, 0],
    ['less_than: 1', 0.5, 1],
    ['less_or_equal: 1', 1, 'a'],
    ['in_range: [1, 3]', 3, 4],
    ['length: 1', '🚢', 'ab'],
    ['min_length: 2', [1, 2], [1]],
    ['max_length: 1', { a: 1 }, 5],
    ['valid_values: [1, a]', 1, '1'],
    ['valid_values: [{ a: 1, b: 2 }]', { b: 2, a: 1 }, { a: 1 }],
    ['pattern: b+', 'bba', 'abb'],
    ["pattern: '^key$'", 'key\n', 'key\n\n'],
    ["pattern: 'key\\Z'", 'key', 'key\n'],
    ["pattern: '(?i)(?P<x>[]$])(?#again)(?P=x)a{,1}b'", '$$B', '$]b'],
  ] as const
  for (const [constraint, fit, misfit] of cases) {
    const declaration = `{ constraints: [{ ${constraint} }] }`
    t.strictSame(await valueOf(declaration, { n: fit }), fit, constraint)
    t.match(await problemsOf(valueOf(declaration, { n: misfit })), ["input 'n' breaks its constraint"])
  }
})

t.test('with an item type, the constraints are on each item', async (t) => {
  const declaration =
    '{ type: list, item_type: integer, constraints: [{ less_than: 3, error_message: keep it small }] }'
  t.strictSame(await valueOf(declaration, { n: [1, 2] }), [1, 2])
  t.match(await problemsOf(valueOf(declaration, { n: [1, 3] })), ['less_than: 3 (keep it small)'])
  t.match(await problemsOf(valueOf(declaration, { n: [1, 'a'] })), ['must be of type integer, but one is a string'])
})

t.test('a refused value is never shown', async (t) => {
  for (const declaration of ['{ type: integer }', '{ type: Disk }', '{ constraints: [{ min_length: 12 }] }']) {
    t.notMatch((await refusalOf(valueOf(declaration, { n: 'hunter2' }))).message, 'hunter2')
  }
})
