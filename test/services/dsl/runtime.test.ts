// The functions that are evaluated against a running deployment.
import t from 'tap'
import { evaluate, parseYaml } from '../../../services/dsl/index.ts'
import { HEAD, nodeOf, planOf, problemsOf, to } from '../../support/blueprints.ts'

const plan = await planOf(`${HEAD}
inputs: { zone: { default: { get_secret: zone } } }
node_templates:
  net: { type: Box, properties: { a: declared, b: { get_attribute: [SELF, ip] } } }
  vm: { type: Box }
  disk: { type: Box }
  app: { type: Box, relationships: [${to('contained_in', 'vm')}] }
groups: { pair: { members: [vm, disk] } }
policies: { p: { type: cloudify.policies.scaling, properties: { default_instances: 2 }, targets: [pair] } }`)

const instances = plan.instances.map((instance) => ({
  ...instance,
  runtimeProperties: { ip: `${instance.nodeId}-${instance.index}`, nested: { list: [1, 2] } },
}))
const idOf = (nodeId, index) => instances.find((one) => one.nodeId === nodeId && one.index === index).id

const SECRETS = { zone: 'north', json: '{"keys": ["k0"]}', text: 'hunter2', call: '{"c": {"get_secret": "text"}}' }
const CAPABILITIES = { parent: { url: { host: 'p' }, port: 1 }, sibling: { port: 2 } }

function run(expression, viewpoint = {}) {
  return evaluate(parseYaml({ name: 'value', text: expression }), {
    ...viewpoint,
    inputs: plan.inputs,
    sys: { tenant: { name: 'acme' }, deployment: { id: 'd', name: 'D', blueprint: 'b', owner: 'admin' } },
    node: (id) => nodeOf(plan, id),
    instance: (id) => instances.find((one) => one.id === id),
    instancesOf: (nodeId) => instances.filter((one) => one.nodeId === nodeId),
    secret: async (name) => SECRETS[name],
    capabilities: async (id) => CAPABILITIES[id],
    label: (key) => ({ 'csys-obj-parent': ['parent'], env: ['dev', 'test'] })[key],
    deploymentGroup: (id) => (id === 'all' ? ['parent', 'sibling'] : undefined),
    consumers: () => [{ id: 'c', name: 'C' }],
  })
}

t.test('every function has a value', async (t) => {
  const results = [
    ['{ get_attribute: [net, nested, list, 1] }', 2],
    ['{ get_attribute: [net, a] }', 'declared'],
    ['{ get_attribute: [net, b] }', 'net-1'],
    ['{ get_attribute: [net, absent] }', null],
    ['{ get_attribute: [net, node_instance_id] }', idOf('net', 1)],
    ['{ get_attributes_list: [vm, node_instance_index] }', [1, 2]],
    [
      '{ get_attributes_dict: [net, ip, [nested, list]] }',
      { [idOf('net', 1)]: { ip: 'net-1', 'nested.list': [1, 2] } },
    ],
    ['{ get_property: [net, b] }', 'net-1'],
    ['{ string_upper: { get_input: zone } }', 'NORTH'],
    ['{ get_secret: [json, keys, 0] }', 'k0'],
    ['{ get_capability: [parent, url, host] }', 'p'],
    ['{ get_environment_capability: port }', 1],
    ['{ get_group_capability: [all, port] }', [1, 2]],
    ['{ get_label: env }', ['dev', 'test']],
    ['{ get_label: [env, "1"] }', 'test'],
    ['{ get_sys: [tenant, name] }', 'acme'],
    ['[{ get_consumers: ids }, { get_consumers: names }, { get_consumers: count }]', [['c'], ['C'], 1]],
    ['[2.0, 2020-01-02, 12345678901234567890]', [2, '2020-01-02', '12345678901234567890']],
  ]
  for (const [expression, value] of results) t.strictSame(await run(expression), value, expression)
})

t.test("a node's name means the instance that is related to the asker, or in its group", async (t) => {
  const self = idOf('app', 2)
  t.equal(await run('{ get_attribute: [SELF, ip] }', { self }), 'app-2')
  t.equal(await run('{ get_attribute: [vm, ip] }', { self }), 'vm-2')
  t.equal(await run('{ get_attribute: [disk, ip] }', { self }), 'disk-2')
  const between = { source: idOf('net', 1), target: idOf('vm', 2) }
  t.equal(
    await run('{ concat: [{ get_attribute: [SOURCE, ip] }, { get_attribute: [disk, ip] }] }', between),
    'net-1disk-2',
  )
})

t.test('what a secret holds is data, and is not evaluated', async (t) => {
  t.strictSame(await run('{ get_secret: [call, c] }'), { get_secret: 'text' })
})

t.test('a call with no value says why, and never shows a secret', async (t) => {
  const faults = [
    ['{ get_attribute: [vm, ip] }', "node 'vm' has 2 instances (get_attributes_list reads them all)"],
    ['{ get_attribute: [SELF, ip] }', 'SELF has no meaning here (name the node)'],
    ['{ get_secret: absent }', "there is no secret 'absent' (slipway secrets create absent)"],
    ['{ get_secret: [text, key] }', "secret 'text' is read by a path, but is not JSON"],
    ['{ get_capability: [parent, prot] }', "deployment 'parent' has no capability 'prot' (did you mean 'port'?)"],
    ['{ get_group_capability: [none, port] }', "there is no deployment group 'none'"],
    ['{ get_label: [env, 2] }', "label 'env' has no value at index 2"],
  ]
  for (const [expression, problem] of faults) t.strictSame(await problemsOf(run(expression)), [problem])
})

t.test('an attribute that refers to itself ends in an error', async (t) => {
  instances[0].runtimeProperties.loop = { get_attribute: ['SELF', 'loop'] }
  t.match(await problemsOf(run('{ get_attribute: [net, loop] }')), ['do some refer to each other?'])
})
