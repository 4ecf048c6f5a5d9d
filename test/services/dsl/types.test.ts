import t from 'tap'
import { blueprintOf, HEAD, nodeOf, parse, problemsOf, to } from '../../support/blueprints.ts'

t.test("defaults come from the template, then its type, the type's parent and the data type", async (t) => {
  const blueprint = await blueprintOf(`${HEAD}
data_types:
  Disk: { properties: { size: { default: 1 }, kind: { default: hdd }, zone: { default: a }, name: { required: false } } }
  Tagged: { derived_from: Disk, properties: { tag: { default: none } } }
node_types:
  Parent: { properties: { disk: { type: Tagged, default: { size: 2, kind: ssd } }, spare: { type: Disk, required: false } } }
  Child: { derived_from: Parent, properties: { disk: { type: Tagged, default: { size: 3 } } } }
node_templates:
  n: { type: Child, properties: { disk: { tag: fast } } }`)
  t.strictSame(nodeOf(blueprint, 'n').typeHierarchy, ['Parent', 'Child'])
  t.strictSame(nodeOf(blueprint, 'n').properties, {
    disk: { size: 3, kind: 'ssd', zone: 'a', tag: 'fast' },
    spare: { size: 1, kind: 'hdd', zone: 'a' },
  })
})

t.test('a value must fit its declared type', async (t) => {
  const given = (type, value) =>
    parse(`${HEAD}node_types: { T: { properties: { p: { type: ${type} } } } }
node_templates: { n: { type: T, properties: { p: ${value} } } }`)
  const cases = [
    ['integer', '0x10', '2.0'],
    ['float', '2', '1e3'],
    ['boolean', 'off', '"true"'],
    ['list', '[]', '{}'],
    ['dict', '{ get_secret: s }', '2020-01-01'],
    ['regex', '"(?P<x>a)"', '"("'],
  ]
  for (const [type, fit, misfit] of cases) {
    await t.resolves(given(type, fit), `${fit} is of type ${type}`)
    t.match(await problemsOf(given(type, misfit)), [`property 'p' of node 'n' must be of type ${type}`])
  }
  await t.resolves(given('string', '[1]'), 'string takes anything')
})

t.test('an external resource needs no required property', async (t) => {
  const text = `${HEAD}node_types: { T: { derived_from: Box, properties: { size: {} } } }
node_templates: { n: { type: T, properties: { use_external_resource: true } } }`
  t.strictSame(nodeOf(await blueprintOf(text), 'n').properties, { use_external_resource: true })
})

t.test('interfaces are merged operation by operation', async (t) => {
  const declared = '{ implementation: tools.base, max_retries: 2, inputs: { x: { default: 1 }, y: { default: 1 } } }'
  const text = `${HEAD}
dsl_definitions: [&op ${declared}]
node_types:
  Parent: { interfaces: { i: { kept: *op, derived: *op, extended: *op, replaced: *op, unmapped: *op } } }
  Child: { derived_from: Parent, interfaces: { i: { derived: tools.child } } }
node_templates:
  n:
    type: Child
    interfaces:
      i:
        extended: { inputs: { y: 2, z: 2 }, timeout: 5 }
        replaced: { implementation: tools.other, inputs: { z: 2 } }
        unmapped: {}
        script: run.sh
        inline: "echo a\\necho b"`
  const task = { plugin: 'tools', executor: 'central_deployment_agent' }
  const script = { plugin: 'script', task: 'script_runner.tasks.run', executor: 'auto' }
  t.strictSame(nodeOf(await blueprintOf(text, { 'run.sh': '' }), 'n').operations, {
    'i.kept': { ...task, task: 'base', inputs: { x: 1, y: 1 }, maxRetries: 2 },
    'i.derived': { ...task, task: 'child', inputs: {} },
    'i.extended': { ...task, task: 'base', inputs: { x: 1, y: 2, z: 2 }, maxRetries: 2, timeout: 5 },
    'i.replaced': { ...task, task: 'other', inputs: { z: 2 } },
    'i.script': { ...script, inputs: { script_path: 'run.sh' } },
    'i.inline': { ...script, inputs: { script_source: 'echo a\necho b' } },
  })
})

t.test("a plugin's name may have dots, unless that makes a task ambiguous", async (t) => {
  const plugin = (name) => `plugins: { ${name}: { executor: host_agent, install: false } }`
  const mapping = (name) => `${HEAD}${plugin(name)}\nworkflows: { w: ${name}.flows.run }`
  t.match((await blueprintOf(mapping('my.kit'))).workflows.w, { plugin: 'my.kit', task: 'flows.run' })
  t.match(await problemsOf(parse(mapping('tools.kit'))), ["to the plugin 'tools' or to 'tools.kit'"])
})

t.test("a node's host is the nearest Compute node around it", async (t) => {
  const blueprint = await blueprintOf(`${HEAD}node_templates:
  app: { type: Box, relationships: [${to('contained_in', 'server')}] }
  server: { type: Box, relationships: [${to('contained_in', 'vm')}] }
  vm: { type: cloudify.nodes.Compute }
  user: { type: Box, relationships: [${to('connected_to', 'vm')}] }`)
  t.strictSame(
    blueprint.nodes.map(({ hostId }) => hostId),
    ['vm', 'vm', 'vm', undefined],
  )
})

t.test("names of JavaScript's own are ordinary names", async (t) => {
  const text = `${HEAD}node_types: { constructor: { properties: { toString: { default: 1 } } } }
node_templates: { valueOf: { type: constructor } }`
  t.strictSame(nodeOf(await blueprintOf(text), 'valueOf').properties, { toString: 1 })
  t.match(await problemsOf(parse(`${HEAD}outputs: { o: { value: { get_input: constructor } } }`)), ['no input'])
})
