import t from 'tap'
import { locateResource } from '../../../services/dsl/index.ts'
import { blueprintOf, HEAD, nodeOf, parse, planOf, problemsOf, to, VERSION } from '../../support/blueprints.ts'

const importing = (...names) => `${VERSION}imports: [${names.join(', ')}]\n`

const LIBRARY = `
imports: [cloudify/types/types.yaml]
inputs: { size: { default: 1 } }
node_types: { Disk: { derived_from: cloudify.nodes.Root, properties: { size: { type: integer } } } }
node_templates:
  disk: { type: Disk, properties: { size: { get_input: size } } }
  copy:
    type: Disk
    properties: { size: { get_property: [disk, size] } }
    relationships: [${to('depends_on', 'disk')}]
outputs: { kind: { value: disk } }`

t.test('a namespace goes before every name that a file defines or uses', async (t) => {
  const plan = await planOf(importing('a--lib.yaml', 'b--lib.yaml'), { 'b--size': 2 }, { 'lib.yaml': LIBRARY })
  t.match(nodeOf(plan, 'a--copy'), { type: 'a--Disk', properties: { size: 1 }, relationships: [{ target: 'a--disk' }] })
  t.match(nodeOf(plan, 'b--copy'), { typeHierarchy: ['cloudify.nodes.Root', 'b--Disk'], properties: { size: 2 } })
  t.strictSame(plan.outputs, { 'a--kind': { value: 'disk' }, 'b--kind': { value: 'disk' } }, 'but before no value')
})

t.test('namespaces nest', async (t) => {
  const files = { 'outer.yaml': 'imports: [in--lib.yaml]', 'lib.yaml': LIBRARY }
  t.strictSame(Object.keys((await blueprintOf(importing('out--outer.yaml'), files)).inputs), ['out--in--size'])
})

t.test('get_attributes_list names its node in full', async (t) => {
  const listing = (node) => ({
    'lib.yaml': `${LIBRARY}\ncapabilities: { c: { value: { get_attributes_list: [${node}, id] } } }`,
  })
  await t.resolves(parse(importing('a--lib.yaml'), listing('a--disk')))
  t.match(await problemsOf(parse(importing('a--lib.yaml'), listing('disk'))), ["did you mean 'a--disk'?"])
})

t.test('files may import each other and the same file', async (t) => {
  const files = {
    'a.yaml': 'imports: [b.yaml, c.yaml]\ninputs: { a: {} }',
    'b.yaml': 'imports: [a.yaml, c.yaml, main.yaml]\ninputs: { b: {} }',
    'c.yaml': 'inputs: { c: {} }',
    'empty.yaml': '# nothing yet',
  }
  const { inputs } = await blueprintOf(importing('a.yaml', 'b.yaml', 'empty.yaml'), files)
  t.strictSame(Object.keys(inputs), ['a', 'b', 'c'])
})

t.test("a template of nothing but relationships adds them to another file's", async (t) => {
  const main = `${importing('lib.yaml')}node_templates:
  other: { type: cloudify.nodes.Root }
  copy: { relationships: [${to('connected_to', 'other')}] }`
  const { relationships } = nodeOf(await blueprintOf(main, { 'lib.yaml': LIBRARY }), 'copy')
  t.strictSame(
    relationships.map(({ target }) => target),
    ['other', 'disk'],
  )
})

t.test("a blueprint's own definition displaces a built-in one", async (t) => {
  t.equal((await blueprintOf(`${HEAD}workflows: { heal: tools.heal }`)).workflows.heal.mapping, 'tools.heal')
})

t.test("Slipway's types bring the base types along, in a blueprint of any version", async (t) => {
  const main = 'tosca_definitions_version: cloudify_dsl_1_0\nimports: [slipway/types.yaml]'
  t.ok((await blueprintOf(main)).workflows.install)
})

t.test("an import gives values to its plugin's properties", async (t) => {
  const files = {
    'plugin:p': 'plugins: { p: { executor: host_agent, install: false, properties: { port: { type: integer } } } }',
  }
  const given = (properties) => importing(`{ "plugin:p": ${properties} }`)
  t.strictSame((await blueprintOf(given('{ port: 80 }'), files)).plugins.p.properties, { port: 80 })
  t.match(await problemsOf(parse(given('{ prot: 80 }'), files)), ["did you mean 'port'?"])
  t.match(await problemsOf(parse(given('{ port: x }'), files)), ['must be of type integer'])
})

t.test("an imported blueprint's scripts lie in its own package", async (t) => {
  const using = `imports: [cloudify/types/types.yaml, "in--blueprint:inner"]
node_templates: { n: { type: cloudify.nodes.Root, interfaces: { i: { run: run.sh } } } }`
  const blueprint = await blueprintOf(importing('"out--blueprint:outer"'), {
    'blueprint:outer': using,
    'blueprint:inner': '',
  })
  const path = nodeOf(blueprint, 'out--n').operations['i.run'].inputs.script_path
  t.strictSame(locateResource(blueprint, path), { blueprintId: 'outer', path: 'run.sh' })
  t.strictSame(locateResource(blueprint, 'out--in--a/b--c.sh'), { blueprintId: 'inner', path: 'a/b--c.sh' })
  t.strictSame(locateResource(blueprint, 'run.sh'), { path: 'run.sh' })
})

t.test('a faulty import is refused by name', async (t) => {
  const files = {
    'one.yaml': 'inputs: { x: {} }',
    'two.yaml': 'inputs: { x: {} }',
    'new.yaml': VERSION,
    'list.yaml': '- a',
    'loop.yaml': 'imports: [n--loop.yaml]',
    'blueprint:b': '',
  }
  const older = 'tosca_definitions_version: cloudify_dsl_1_2\n'
  const faults = [
    [`${importing('absent.yaml')}node_templates: { n: { type: FromIt } }`, "cannot import 'absent.yaml'"],
    [importing('one.yaml', 'one.yaml'), "'one.yaml' is imported twice"],
    [importing('one.yaml', 'two.yaml'), "'x' is defined under inputs both here and in one.yaml"],
    [`${older}imports: [new.yaml]`, "'new.yaml' is cloudify_dsl_1_5, newer than the main file's"],
    [`${older}imports: [one.yaml]\ninputs: { y: {} }`, "'inputs' is both here and in main.yaml"],
    [importing('list.yaml'), 'a blueprint is a mapping of sections, not a list'],
    [importing('loop.yaml'), 'these imports never end: loop.yaml -> loop.yaml'],
    [importing('"blueprint:b"'), "'blueprint:b' needs a namespace of its own"],
    [importing('a--b--one.yaml'), "the namespace 'a--b' cannot contain '--'"],
    [importing('n--cloudify/types/types.yaml'), "the base types cannot take the namespace 'n'"],
  ]
  for (const [main, expected] of faults) {
    const problems = await problemsOf(parse(main, files))
    t.ok(problems.length === 1 && problems[0].includes(expected), expected, { problems })
  }
})
