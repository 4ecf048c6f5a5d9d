// Each run takes the same cases. SEED and RUNS in the environment try others; many runs need TAP_TIMEOUT=0.
import { deepStrictEqual, equal, ok } from 'node:assert'
import fc from 'fast-check'
import t from 'tap'
import { BlueprintError, inspect, parseYaml, plain, planDeployment, rescale } from '../../../services/dsl/index.ts'
import { blueprintOf, VERSION } from '../../support/blueprints.ts'

const SAMPLE = `${VERSION}imports: [lib--library.yaml]
dsl_definitions:
  - &text { type: string, default: "a b" }
plugins: { p: { executor: central_deployment_agent, install: false } }
inputs:
  name: *text
  count: { type: integer, default: 2, constraints: [{ in_range: [1, 3] }] }
  disk: { type: Disk }
data_types:
  Disk: { properties: { size: { type: integer, default: 0x10 }, label: { <<: *text } } }
node_types:
  cloudify.nodes.Compute:
    properties: { disk: { type: Disk }, note: { required: false } }
    interfaces: { i: { create: { implementation: p.create, inputs: { x: { default: { get_property: [SELF, disk] } } } } } }
relationships:
  cloudify.relationships.depends_on: { properties: { connection_type: { default: all_to_all } } }
  cloudify.relationships.contained_in: { derived_from: cloudify.relationships.depends_on }
node_templates:
  vm:
    type: cloudify.nodes.Compute
    properties:
      note: |
        two
        lines
  app:
    type: cloudify.nodes.Compute
    properties: { note: { concat: [{ get_input: name }, { get_property: [vm, disk, size] },
{ get_attribute: [vm, ip] }] } }
    capabilities: { scalable: { properties: { default_instances: { get_input: count } } } }
    relationships:
      - { type: cloudify.relationships.contained_in, target: vm, source_interfaces: { i: { link: p.link } } }
groups: { g: { members: [vm] } }
policies: { s: { type: cloudify.policies.scaling, properties: { default_instances: 2 }, targets: [g] } }
workflows: { w: { mapping: p.flow, parameters: { n: { default: 1 } } } }
labels: { env: { values: [{ string_lower: { get_input: name } }] } }
outputs: { o: { value: { merge: [{ get_input: disk }, { piece: { string_split: [a.b, ., 1] } }] } } }
`
const LIBRARY = 'inputs: { zone: { default: a } }\noutputs: { zone: { value: { get_input: zone } } }'

function holds(t, property, runs) {
  const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? runs) }
  return t.resolves(async () => fc.assert(property, settings))
}

/** Whether a text is a blueprint that plans. Any end but that or a well-formed refusal is a failure. */
async function plans(text, library = LIBRARY) {
  try {
    const blueprint = await blueprintOf(text, { 'library.yaml': library })
    inspect(blueprint, planDeployment(blueprint, {}, Math.random))
    return true
  } catch (error) {
    if (!(error instanceof BlueprintError)) throw error
    ok(error.problems.length > 0)
    for (const { location } of error.problems) ok(!location || (location.line >= 1 && location.column >= 1))
    return false
  }
}

const survives = (texts) => fc.asyncProperty(texts, (text) => plans(text).then(() => true))

const SIGNS = [
  ...'[]{},:-?#&*!|>\'"%@`\\ \t\n\r\uFEFF\0'.split(''),
  ': ',
  '- ',
  '\n  ',
  '<<: ',
  '*text',
  '&text ',
  '!!int ',
  '---\n',
]
const WORDS = [...new Set(SAMPLE.match(/[\w.]+/g)), 'TARGET', 'constructor', '$int', '$float', '$string', '']
const signs = fc.constantFrom(...SIGNS)
const words = fc.constantFrom(...WORDS)

t.test('the sample that the properties start from is sound', async (t) => {
  t.ok(await plans(SAMPLE))
})

t.test('no text crashes the parser', (t) => {
  const soup = fc.array(fc.oneof(signs, signs, words), { size: 'medium' }).map((pieces) => VERSION + pieces.join(''))
  return holds(t, survives(fc.oneof(fc.string({ unit: 'binary' }), soup)), 1500)
})

t.test('no slip of the keyboard crashes it', (t) => {
  const slip = fc.tuple(fc.noBias(fc.nat(SAMPLE.length)), fc.nat(8), fc.oneof(signs, words))
  const edit = (text, [at, removed, typed]) => text.slice(0, at) + typed + text.slice(at + removed)
  const edited = fc.array(slip, { minLength: 1, maxLength: 3 }).map((slips) => slips.reduce(edit, SAMPLE))
  return holds(t, survives(edited), 700)
})

function* pathsIn(value, path = []) {
  if (path.length > 0) yield path
  if (typeof value !== 'object' || value === null) return
  for (const key of Object.keys(value)) yield* pathsIn(value[key], [...path, key])
}

t.test('no value in any place crashes it, in the main file or under a namespace', (t) => {
  const sample = JSON.stringify(parseYaml({ name: 'sample', text: SAMPLE }))
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      words,
      fc.constantFrom(null, true, -1, 0, 3, 1.5, 1e30),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(words, tie('value'), { maxKeys: 2 }),
    ),
  }))
  const place = fc.constantFrom(...pathsIn(JSON.parse(sample)))
  const property = fc.asyncProperty(fc.noBias(place), value, fc.boolean(), async (path, replacement, imported) => {
    const document = JSON.parse(sample)
    path.slice(0, -1).reduce((parent, key) => parent[key], document)[path.at(-1)] = replacement
    if (imported) await plans(`${VERSION}imports: [lib--library.yaml]`, JSON.stringify({ ...document, imports: [] }))
    else await plans(JSON.stringify(document))
  })
  return holds(t, property, 700)
})

t.test('JSON is read as JSON is', (t) => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer(), fc.boolean(), fc.constant(null)),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(fc.stringMatching(/^[a-z <]{0,4}$/), tie('value'), { maxKeys: 4 }),
    ),
  }))
  const property = fc.property(value, fc.constantFrom('', '\t', '  '), (json, indent) => {
    const text = JSON.stringify({ json }, null, indent)
    deepStrictEqual(plain(parseYaml({ name: 'json', text })), JSON.parse(text))
  })
  return holds(t, property, 300)
})

t.test('any series of rescales has the right counts, and no relationship to a removed instance', async (t) => {
  const blueprint = await blueprintOf(SAMPLE, { 'library.yaml': LIBRARY })
  const property = fc.property(fc.array(fc.tuple(fc.constantFrom('g', 'vm', 'app'), fc.nat(3))), (steps) => {
    let plan = planDeployment(blueprint, {}, Math.random)
    const counts = { g: 2, vm: 1, app: 2 }
    for (const [name, count] of steps) {
      const { plan: next, added, removed } = rescale(plan, plan.instances, { [name]: count }, Math.random)
      counts[name] = count
      const ids = new Set(next.instances.map(({ id }) => id))
      equal(ids.size, counts.g * counts.vm * (1 + counts.app))
      equal(added.length + removed.length, Math.abs(ids.size - plan.instances.length))
      ok(next.instances.every(({ relationships }) => relationships.every(({ targetId }) => ids.has(targetId))))
      plan = next
    }
  })
  await holds(t, property, 100)
})
