// What is bare metal's own: getting into hosts, and leaving alone what is not Slipway's.
import t from 'tap'
import { newKey, newOwner, signal } from '../../../plugins/conformance/keys.ts'
import { newKeyPair } from '../../../plugins/kit/ssh.ts'
import { shell } from '../local/lab.ts'
import { openRack } from './rack.ts'

const rack = await openRack(t, ['one', 'gate'])
const [host, gate] = rack.hosts
const open = (entry = {}, more = {}) =>
  rack.open({ hosts: [{ ...host.entry, ...entry }], load_balancers: null, ...more })
const iaas = open()
const owner = newOwner()
const network = await iaas.networks.ensure(newKey(owner), {}, signal)
const spec = { name: 'node', network: network.id, type: 'host', zone: 'one', image: 'installed', userData: '' }
const disk = { zone: 'one', sizeBytes: 2 ** 20 }

await t.test('a check says what is wrong with the way in', async (t) => {
  const stranger = newKeyPair()
  await t.rejects(open({ host_key: stranger.public }).check(signal), { message: /has another host key/ })
  await t.rejects(open({ private_key: stranger.private }).check(signal), {
    kind: 'denied',
    message: /does not let root in/,
  })
  await t.rejects(open({ port: 23 }).check(signal), { kind: 'invalid', message: /host one.*ECONNREFUSED/ })
  await t.rejects(open({ private_address: '10.0.0.1' }).check(signal), { message: /private_address that it has/ })
  const machines = [{ types: ['host'], image: 'installed', capacityTypes: ['on-demand' as const], least: 2, most: 2 }]
  await t.rejects(iaas.check(signal, { networks: [], machines, isUnderWay: false }), {
    message: /needs 2 hosts.* 1 of/,
  })
})

await t.test('a check refuses a plan that would fail half-way', async (t) => {
  const demand = (types: string[], least: number) => ({
    types,
    image: 'installed',
    capacityTypes: ['on-demand'],
    least,
    most: least,
  })
  const mixed = rack.open({ hosts: [{ ...host.entry, type: 'big' }, gate.entry], load_balancers: null })
  const check = (machines: object[], more = {}) =>
    mixed.check(signal, { networks: [], machines, isUnderWay: false, ...more })
  await t.resolves(check([demand(['big', 'host'], 1), demand(['big'], 1)]))
  await t.rejects(check([demand(['big'], 2), demand(['host'], 0)]), {
    kind: 'capacity',
    message: /2 hosts.* 1 of.*: big\./,
  })

  const balancers = [{ internal: false }]
  await t.rejects(check([], { balancers }), { kind: 'invalid', message: /`load_balancers`/ })
  await t.resolves(check([], { balancers, isUnderWay: true }))
})

await t.test('a host that only a jump host reaches', async (t) => {
  shell(`nft "add table ip cut; add chain ip cut out { type filter hook output priority 0; }
    add rule ip cut out ip daddr ${host.entry.address} reject"`)
  t.teardown(() => shell('nft delete table ip cut'))
  const key = newKey(owner)
  await t.rejects(
    iaas.machines.ensure(key, spec, signal),
    { kind: 'capacity', shortage: 'zone' },
    'another may be tried',
  )

  const jump_host = { address: gate.entry.address, host_key: gate.entry.host_key }
  const impostor = open({}, { jump_host: { ...jump_host, host_key: newKeyPair().public } })
  await t.rejects(impostor.check(signal), { message: new RegExp(`${gate.entry.address} has another host key`) })
  const { machines } = open({}, { jump_host })
  t.has(await machines.ensure(key, spec, signal), { privateAddress: host.entry.address })
  await t.rejects(iaas.machines.find(key, signal), 'out of reach is not gone')
  await machines.remove(key, signal)
})

await t.test("a host with someone else's Kubernetes on it is never claimed, so never wiped", async (t) => {
  await host.run('mkdir -p /var/lib/etcd && echo precious >/var/lib/etcd/data')
  const key = newKey(owner)
  await t.rejects(iaas.check(signal), { kind: 'invalid', message: /files in \/var\/lib\/etcd/ })
  await t.rejects(iaas.machines.ensure(key, spec, signal), { kind: 'invalid' })
  await iaas.machines.remove(key, signal)
  t.equal(await host.run('cat /var/lib/etcd/data && rm /var/lib/etcd/data'), 'precious')
})

await t.test('a volume is never taken for gone, unless its host is said to be lost', async (t) => {
  const key = newKey(owner)
  await iaas.volumes.ensure(key, disk, signal)
  await t.rejects(iaas.volumes.ensure(key, { ...disk, sizeBytes: 2 ** 50 }, signal), { kind: 'capacity' })

  await host.run('mv /var/lib/slipway/volumes /unmounted')
  await t.rejects(iaas.volumes.find(key, signal), { kind: 'transient', message: /Mount its disk/ })
  await t.rejects(iaas.volumes.remove(key, signal), { kind: 'transient' })
  await host.run('mv /unmounted /var/lib/slipway/volumes')

  await t.rejects(open({}, { hosts: [gate.entry] }).volumes.find(key, signal), { message: /Put it back/ })
  t.equal(await open({ lost: true }).volumes.find(key, signal), undefined)
  t.has(await iaas.volumes.find(key, signal), disk)
})

await t.test('an inventory as people type it', async (t) => {
  const { address, host_key } = host.entry
  const scanned = `# ${address}:22 SSH-2.0\r\n${address} ${host_key}\r\n`
  const private_key = `\uFEFF${rack.settings.private_key.replaceAll('\n', '\r\n')}`
  await t.resolves(open({ name: ' One ', host_key: scanned, private_key }).check(signal))
  t.throws(() => open({ host_key: 'SHA256:abc' }), { message: /not its fingerprint/ })
  t.throws(() => open({}, { hosts: [host.entry, { ...host.entry, name: 'twin' }] }), { message: /earlier host has/ })
})
