import t from 'tap'
import { HEAD, parse, problemsOf, refusalOf, to, VERSION } from '../../support/blueprints.ts'

const nodes = (text) => `node_templates: { ${text} }`
const LIFECYCLE = 'cloudify.interfaces.lifecycle'
const creating = (operation) => nodes(`web: { type: Box, interfaces: { ${LIFECYCLE}: { create: ${operation} } } }`)
const scalable = (counts) => nodes(`web: { type: Box, capabilities: { scalable: { properties: { ${counts} } } } }`)
const policy = (targets) => `policies: { p: { type: cloudify.policies.scaling, targets: [${targets}] } }`
const schedule = (fields) => `deployment_settings: { default_schedules: { s: { workflow: install, ${fields} } } }`

t.test('one pass reports every problem, each with its place, its line and a hint', async (t) => {
  const { message } = await refusalOf(
    parse(`${HEAD}inputs:
  port: { type: integr }
node_templates:
  web:
    type: cloudify.nodes.WebSever
  app:
    type: Box
    propertys: {}
    relationships:
      - { type: cloudify.relationships.depends_on, target: wbe }
outputs:
  url: { value: { get_input: Port } }
`),
  )
  t.equal(
    message,
    `main.yaml:4:17: error: input 'port' has the unknown type 'integr'
  4 |   port: { type: integr }
    |                 ^
  hint: did you mean 'integer'?

main.yaml:7:11: error: node 'web' has the unknown type 'cloudify.nodes.WebSever'
  7 |     type: cloudify.nodes.WebSever
    |           ^
  hint: did you mean 'cloudify.nodes.WebServer'?

main.yaml:10:5: error: unknown key 'propertys' in 'app'
  10 |     propertys: {}
     |     ^
  hint: did you mean 'properties'?

main.yaml:12:60: error: node 'app' has the unknown target 'wbe'
  12 |       - { type: cloudify.relationships.depends_on, target: wbe }
     |                                                            ^
  hint: did you mean 'web'?

main.yaml:14:17: error: there is no input 'Port'
  14 |   url: { value: { get_input: Port } }
     |                 ^
  hint: did you mean 'port'?

5 errors`,
  )
})

t.test('a problem in an import is placed in that file, whatever its line endings', async (t) => {
  const others = { 'types.yaml': '\uFEFFnode_types:\r\n\r\n  T: { derived_from: U }\r\n' }
  const { problems } = await refusalOf(parse(`${VERSION}imports: [types.yaml]`, others))
  t.strictSame(problems[0].location, { file: 'types.yaml', line: 3, column: 22, text: '  T: { derived_from: U }' })
})

t.test('a cycle is printed as its path', async (t) => {
  const needs = (id, target) => `${id}: { type: Box, relationships: [${to('depends_on', target)}] }`
  const reads = (id, other) => `${id}: { type: Box, properties: { a: { get_property: [${other}, a] } } }`
  const cycles = [
    [nodes([needs('x', 'y'), needs('y', 'z'), needs('z', 'x')].join()), 'x -> y -> z -> x'],
    ['node_types: { A: { derived_from: B }, B: { derived_from: A } }', 'A -> B -> A'],
    ['data_types: { D: { properties: { next: { type: D } } } }', 'D -> D'],
    [nodes([reads('x', 'y'), reads('y', 'x')].join()), 'y.a -> x.a -> y.a'],
    [`groups: { g: { members: [h] }, h: { members: [g] } }\n${policy('g, h')}`, 'g -> h -> g'],
  ]
  for (const [text, path] of cycles) {
    const { problems } = await refusalOf(parse(HEAD + text))
    t.match(problems, [{ code: 'cycle', message: path, location: { file: 'main.yaml' } }], path)
    t.equal(problems.length, 1)
  }
})

t.test('each fault gives one problem, and none that follows from it', async (t) => {
  const faults = [
    ['node_template: {}', "unknown key 'node_template' in the file (did you mean 'node_templates'?)"],
    ['description: 12', "'description' must be a string, not an integer (put it in quotes)"],
    ['inputs: { no: {}, "yes": {} }', "a name must be a string, and 'false' is a boolean (put it in quotes)"],
    ['node_types: { "": {} }', 'a name cannot be empty'],
    ['outputs: { o: {} }', "'o' has no 'value'"],
    [nodes('web: {}'), "node 'web' has no 'type'"],
    [nodes('web: { type: Compute }'), "unknown type 'Compute' (did you mean 'cloudify.nodes.Compute'?)"],
    [nodes('web: { type: cloudify.nodes.secrets.Writer }'), 'import that plugin, and upload its wagon'],
    [nodes('web: { type: slipway.nodes.Machine }'), "(add 'slipway/types.yaml' to the imports)"],
    [`node_types: { T: { derived_from: Bx } }\n${nodes('n: { type: T, properties: { a: 1 } }')}`, "from 'Bx'"],
    [nodes('web: { type: Box, properties: { A: 1 } }'), "no property 'A' in its type (did you mean 'a'?)"],
    [`node_types: { T: { properties: { p: {} } } }\n${nodes('n: { type: T }')}`, "the required property 'p'"],
    [nodes('web: { type: Box, properties: { use_external_resource: { get_secret: s } } }'), 'set by a function'],
    [nodes(`web: { type: Box, relationships: [${to('depends_on', 'web')}] }`), 'cannot be its own target'],
    [
      nodes(`db: { type: Box }, web: { type: Box, relationships: [${to('depend_on', 'db')}] }`),
      "(did you mean 'cloudify.relationships.depends_on'?)",
    ],
    [
      nodes(
        `db: { type: Box }, web: { type: Box, relationships: [${to('depends_on', 'db', '{ connection_type: all }')}] }`,
      ),
      '(choose from all_to_all, all_to_one)',
    ],
    [creating('scripts/absent.sh'), "'scripts/absent.sh' is neither a file of the package nor a plugin's task"],
    [
      creating('"sleep 2\\n"'),
      "'sleep 2' is neither a file of the package nor a plugin's task (an inline script has two",
    ],
    [creating('tool.tasks.run'), "(did you mean the plugin 'tools'?)"],
    [creating('{ implementation: tools.run, executor: host_agent }'), "node 'web' is in no host"],
    [creating('{ implementation: tools.run, max_retries: -2 }'), "'max_retries' must be a number from -1 up, not -2"],
    [scalable('default_instances: 3, max_instances: 2'), "(3) of node 'web' is more than its max_instances (2)"],
    [scalable('max_instances: unbounded'), "(did you mean 'UNBOUNDED'?)"],
    [`${nodes('web: { type: Box }')}\ngroups: { g: { members: [webs] } }`, "member 'webs' (did you mean 'web'?)"],
    [
      `${nodes('web: { type: Box }')}\ngroups: { g: { members: [web] }, h: { members: [g] } }\n${policy('h')}`,
      "the scaling group 'h' has the member 'g', a group that no policy scales",
    ],
    [
      `${nodes('web: { type: Box }')}\ngroups: { g: { members: [web] }, h: { members: [web] } }\n${policy('g, h')}`,
      "'web' is a member of two scaling groups",
    ],
    ['inputs: { n: { constraints: [{ min_lenght: 1 }] } }', "of input 'n' is unknown (did you mean 'min_length'?)"],
    ['inputs: { n: { constraints: [{ in_range: [1] }] } }', "of input 'n' takes a list of two numbers"],
    ['inputs: { n: { default: 9, constraints: [{ less_than: 5 }] } }', "the default of input 'n' breaks"],
    ['inputs: { n: { hidden: true } }', 'hidden and required, so it needs a default'],
    ['inputs: { n: { type: string, item_type: string } }', "input 'n' has an item_type, but is not a list"],
    ['outputs: { o: { value: { get_attribute: [SELF, ip] } } }', "SELF has no meaning in output 'o'"],
    ['outputs: { o: { value: { get_input: [2] } } }', "there is no input '2'"],
    ['outputs: { o: { value: { get_group_capability: [g, c, [1]] } } }', 'get_group_capability takes [GROUP'],
    ['outputs: { o: { value: [{ string_split: [a] }] } }', 'string_split takes [TEXT, SEPARATOR]'],
    ['outputs: { o: { value: { get_sys: [tenant, nam] } } }', "(did you mean 'tenant.name'?)"],
    ['plugins: { p: { executor: host_agent } }', "has no 'source' or 'package_name'"],
    [schedule("since: '+1 day+2h', recurrence: often"), "'recurrence' cannot be 'often' (write a duration"],
    [schedule("since: '2030-01-31 18:00', weekdays: [2tu, xy]"), "item 2 cannot be 'xy' (write a weekday"],
    [schedule('since: soon'), "'since' cannot be 'soon' (write a time"],
  ]
  for (const [text, expected] of faults) {
    const [first, ...others] = await problemsOf(parse(HEAD + text))
    t.ok(first.includes(expected) && others.length === 0, expected, { first, others })
  }
})

t.test('a feature needs the version that brought it', async (t) => {
  const features = [
    [1, 'outputs: { o: { value: { concat: [a] } } }'],
    [2, 'data_types: { D: {} }'],
    [2, 'dsl_definitions: { a: 1 }'],
    [3, 'outputs: { o: { value: { merge: [{}] } } }'],
    [4, 'inputs: { n: { type: list, item_type: string } }'],
    [4, 'inputs: { n: { type: secret_key } }'],
    [5, 'inputs: { n: { constraints: [{ equal: 1, error_message: one }] } }'],
  ]
  for (const [minor, text] of features) {
    const under = (version) => parse(`tosca_definitions_version: cloudify_dsl_1_${version}\n${text}`)
    await t.resolves(under(minor), text)
    t.match(await problemsOf(under(minor - 1)), [`needs cloudify_dsl_1_${minor}`])
  }
  t.match(await problemsOf(parse('inputs: {}')), ["no 'tosca_definitions_version'"])
})

t.test('a fault that many nodes share is told once', async (t) => {
  const type = 'node_types: { T: { properties: { p: { default: { get_input: absent } } } } }\n'
  t.equal((await problemsOf(parse(HEAD + type + nodes('x: { type: T }, y: { type: T }')))).length, 1)
})

t.test("a message shows neither a URL's password nor control characters", async (t) => {
  const { message } = await refusalOf(parse(`${VERSION}imports: ["https://me:hunter2@example.com/\\e[2J"]`))
  t.match(message, 'https://me:*******@example.com/\uFFFD[2J')
  t.notMatch(message, 'hunter2')
})
