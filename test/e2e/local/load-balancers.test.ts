import { once } from 'node:events'
import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { listed, newKey } from '../../support/conformance.ts'
import { until } from '../../support/until.ts'
import { get, openLab, pullThePlug, serveName, signal, ssh, tracesOf } from './lab.ts'

const lab = await openLab(t)
const { loadBalancers } = lab.iaas
const [one, two] = await Promise.all([lab.newMachine('one'), lab.newMachine('two')])
await Promise.all([one, two].map(serveName))

const web = { protocol: 'TCP' as const, port: 80, targetPort: 8080 }
const members = [one, two].map(({ id, privateAddress }) => ({ machine: id, address: privateAddress }))
const spec = { network: lab.network.id, listeners: [web], members, sourceRanges: [], sticky: false }
const key = newKey(lab.owner)
const configure = (changes = {}) => loadBalancers.ensure(key, { ...spec, ...changes }, signal)
const balancer = await configure()
const { address } = balancer

async function whoAnswers() {
  const names = new Set<string>()
  for (let request = 0; request < 8; request++) names.add(await get(address))
  return [...names].sort().join(' ')
}

await t.test('it serves as soon as it is made or changed', async (t) => {
  t.equal(await whoAnswers(), 'one two')
  await configure({ members: members.slice(1), listeners: [web, { ...web, port: 81 }] })
  t.equal(await get(`${address}:81`), 'two')
  t.equal(await ssh(one, `busybox wget -qO- http://${address}:81/`), 'two', 'machines too')
  await configure({ sticky: true })
  t.match(await whoAnswers(), /^(one|two)$/)
  await until(() =>
    get(`${address}:81`).then(
      () => false,
      (error) => error.cause.code === 'ECONNREFUSED',
    ),
  )
})

await t.test('no connection is dropped while it changes', async (t) => {
  const held = connect(80, address)
  await once(held, 'connect')
  held.write('GET / HTTP/1.0\r\n')
  const changes = new AbortController()
  const traffic = [1, 2, 3].map(async () => {
    const answers = []
    while (!changes.signal.aborted) answers.push(await get(address).catch((error) => String(error.cause)))
    return answers
  })
  for (let round = 0; round < 10; round++) await configure({ members: round % 2 ? members : members.slice(1) })
  changes.abort()
  t.strictSame([...new Set((await Promise.all(traffic)).flat())].sort(), ['one', 'two'])
  held.write('\r\n')
  t.match(await text(held), /200 OK/)
})

await t.test('source ranges shut others out', async (t) => {
  await configure({ sourceRanges: [`${one.privateAddress}/32`, '2001:db8::/32'] })
  t.match(await ssh(one, `busybox wget -qO- http://${address}/`), /^(one|two)$/)
  await t.rejects(get(address))
})

await t.test('a member that fails its probe gets no traffic', async (t) => {
  await ssh(two, 'touch /srv/healthz')
  await configure({ healthCheck: { port: 8080, path: '/healthz' } })
  t.ok(await until(async () => (await whoAnswers()) === 'two'))
})

await t.test('a dead member is passed over, and a dead balancer comes back', async (t) => {
  await configure()
  await ssh(two, 's6-svc -wd -d /etc/slipway/services/web')
  t.equal(await whoAnswers(), 'one')
  await pullThePlug(balancer)
  t.strictSame(await configure(), balancer)
  t.equal(await whoAnswers(), 'one')
})

await t.test('UDP is refused, and changes nothing', async (t) => {
  const listeners = [{ ...web, protocol: 'UDP' as const }]
  await t.rejects(configure({ listeners }), { kind: 'invalid', message: /UDP port 80/ })
  await t.rejects(loadBalancers.ensure(newKey(lab.owner), { ...spec, listeners }, signal), { kind: 'invalid' })
  t.strictSame(await listed(loadBalancers, lab.owner), [balancer])
  t.equal(await get(address), 'one')
})

await t.test('it can have no listener, and leaves nothing', async (t) => {
  t.strictSame(await configure({ listeners: [] }), balancer)
  await loadBalancers.remove(key, signal)
  t.strictSame(tracesOf([balancer.id], lab.host.stateDir), [])
  const successor = await lab.newMachine('successor')
  t.equal(successor.privateAddress, address, 'its address is free')
})
