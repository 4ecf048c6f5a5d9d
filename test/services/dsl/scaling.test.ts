import t from 'tap'
import { countOf, planDeployment, rescale } from '../../../services/dsl/index.ts'
import { blueprintOf, HEAD, parse, planOf, problemsOf, to } from '../../support/blueprints.ts'

const times = (count, more = '') =>
  `capabilities: { scalable: { properties: { default_instances: ${count}, ${more} } } }`
const scaled = (group, count) =>
  `${group}: { type: cloudify.policies.scaling, properties: { default_instances: ${count} }, targets: [${group}] }`

const SITE = `${HEAD}node_templates:
  vm: { type: cloudify.nodes.Compute }
  ip: { type: Box, relationships: [${to('connected_to', 'vm')}] }
  app: { type: Box, ${times(2, 'min_instances: 1, max_instances: 4')}, relationships: [${to('contained_in', 'vm')}] }
  balancer: { type: Box, relationships: [${to('connected_to', 'app')}] }
  monitor: { type: Box, ${times(2)}, relationships: [${to('connected_to', 'vm', '{ connection_type: all_to_one }')}] }
groups: { server: { members: [vm, ip, app] } }
policies: { ${scaled('server', 3)} }`

const of = ({ instances }, nodeId) => instances.filter((one) => one.nodeId === nodeId)
const targetsOf = (instance) => instance.relationships.map(({ targetId }) => targetId)
const ids = (instances) => instances.map(({ id }) => id)
const nodeIds = (instances) => instances.map(({ nodeId }) => nodeId).sort()
const resize = (plan, counts) => rescale(plan, plan.instances, counts, Math.random)

t.test('groups and containers multiply, and relationships stay within a copy of a group', async (t) => {
  const plan = await planOf(SITE)
  const vms = ids(of(plan, 'vm'))
  t.strictSame(plan.scalingGroups.server.members, ['ip', 'vm'], 'a contained node goes with its container')
  t.equal(new Set(vms).size, 3)
  t.strictSame(of(plan, 'ip').flatMap(targetsOf), vms)
  t.strictSame(
    of(plan, 'app').map(({ hostId }) => hostId),
    vms.flatMap((id) => [id, id]),
  )
  t.strictSame(targetsOf(of(plan, 'balancer')[0]), ids(of(plan, 'app')))
  t.strictSame(of(plan, 'monitor').flatMap(targetsOf), [vms[0], vms[0]])
})

t.test('groups nest, inside a container too', async (t) => {
  const plan = await planOf(`${HEAD}node_templates:
  vm: { type: Box, instances: { deploy: 2 } }
  a: { type: Box, relationships: [${to('contained_in', 'vm')}] }
  b: { type: Box, relationships: [${to('contained_in', 'vm')}, ${to('connected_to', 'a')}] }
groups: { inner: { members: [a] }, outer: { members: [inner, b] } }
policies: { ${scaled('inner', 5)}, ${scaled('outer', 3)} }`)
  t.strictSame([of(plan, 'a').length, of(plan, 'b').length], [30, 6])
  t.equal(targetsOf(of(plan, 'b')[0]).length, 1 + 5)
  t.match(of(plan, 'a')[0].scalingGroups, [{ name: 'inner' }, { name: 'outer' }])
})

t.test('a count may come from an input, but not from a running deployment', async (t) => {
  const counting = (count) => `${HEAD}inputs: { n: {} }\nnode_templates: { web: { type: Box, ${times(count)} } }`
  t.equal((await planOf(counting('{ get_input: n }'), { n: '3' })).instances.length, 3)
  t.strictSame((await planOf(counting('{ get_input: n }'), { n: 0 })).instances, [])
  t.match(await problemsOf(planOf(counting('{ get_input: n }'), { n: -1 })), ['must be an integer from 0 up'])
  t.match(await problemsOf(planOf(counting('{ get_secret: n }'), { n: 1 })), ['such as get_input'])
})

t.test('a second relationship to the container does not take a node out of it', async (t) => {
  const link = '{ type: cloudify.relationships.connected_to, target: vm, source_interfaces: { i: { op: tools.op } } }'
  const text = `${HEAD}node_templates:
  vm: { type: Box, ${times(2)} }
  app: { type: Box, relationships: [${to('contained_in', 'vm')}, ${link}] }`
  const plan = await planOf(text)
  t.strictSame(of(plan, 'app').flatMap(targetsOf), ids(of(plan, 'vm')))
  t.match((await parse(text)).warnings, [{ message: "this one's operations never run" }])
})

t.test('a group that cannot be laid out is refused', async (t) => {
  const grouping = (relationship) => `${HEAD}node_templates:
  vm: { type: Box }
  a: { type: Box }
  b: { type: Box, relationships: [${relationship}] }
groups: { g: { members: [a, b] } }
policies: { ${scaled('g', 2)} }`
  t.match(await problemsOf(planOf(grouping(to('contained_in', 'vm')))), ['are not contained in the same node'])
  const allToOne = to('connected_to', 'a', '{ connection_type: all_to_one }')
  t.match(await problemsOf(planOf(grouping(allToOne))), ['all_to_one cannot join them'])
})

t.test('ids are distinct even if the random numbers are not', async (t) => {
  const { instances } = planDeployment(await blueprintOf(SITE), {}, () => 0.5)
  t.equal(new Set(ids(instances)).size, 15)
})

t.test('scaling out adds a whole copy, and links what stays to it', async (t) => {
  const { plan, added, removed, linked, unlinked } = resize(await planOf(SITE), { server: 4 })
  t.strictSame(nodeIds(added), ['app', 'app', 'ip', 'vm'])
  t.equal(of({ instances: added }, 'vm')[0].index, 4)
  t.strictSame(
    linked.map(({ relationship }) => relationship.targetId),
    ids(of({ instances: added }, 'app')),
  )
  t.strictSame([removed, unlinked], [[], []])
  t.strictSame([countOf(plan, 'server'), countOf(plan, 'app'), countOf(plan, 'absent')], [4, 2, undefined])
})

t.test('scaling in removes the included first, then the oldest, and the excluded last', async (t) => {
  const plan = await planOf(SITE)
  const [first, second, third] = ids(of(plan, 'vm'))
  const going = (size) => ids(of({ instances: resize(plan, { server: size }).removed }, 'vm'))
  t.strictSame(going(2), [first])
  t.strictSame(going({ count: 2, include: [third] }), [third])
  t.strictSame(going({ count: 2, exclude: [first] }), [second])
})

t.test('all_to_one keeps its target, and moves only when that is gone', async (t) => {
  const plan = await planOf(SITE)
  const [first, second, third] = ids(of(plan, 'vm'))
  const watched = (counts) => of(resize(plan, counts).plan, 'monitor').flatMap(targetsOf)
  t.strictSame(watched({ monitor: 3, server: { count: 2, include: [third] } }), [first, first, first])
  t.strictSame(watched({ server: 2 }), [second, second])
})

t.test('a count outside the declared range is refused', async (t) => {
  const plan = await planOf(SITE)
  t.strictSame(await problemsOf(() => resize(plan, { app: 5, monitor: -1, sever: 1 })), [
    "'app' cannot have 5 instances: it takes 1 to 4",
    "'monitor' cannot have -1 instances: it takes 0 or more",
    "there is no node or scaling group 'sever' (did you mean 'server'?)",
  ])
})

t.test('an update keeps the instances whose node stays in its place', async (t) => {
  const before = await planOf(SITE)
  const moved = SITE.replace(`[${to('connected_to', 'app')}]`, `[${to('contained_in', 'monitor')}]`)
  const { added, removed } = rescale(await planOf(moved), before.instances, {}, Math.random)
  t.strictSame([nodeIds(removed), nodeIds(added)], [['balancer'], ['balancer', 'balancer']])
})
