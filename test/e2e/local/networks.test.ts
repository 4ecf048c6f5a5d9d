import { execFile } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import t from 'tap'
import { plugin } from '../../../plugins/local/index.ts'
import type { Machine } from '../../../plugins/sdk/index.ts'
import { newKey, removeAll } from '../../../plugins/conformance/keys.ts'
import { until } from '../../support/until.ts'
import { get, newHost, openLab, reboot, serveName, signal, ssh, tracesOf } from './lab.ts'

const lab = await openLab(t)
const { networks, machines, volumes, loadBalancers } = lab.iaas
const PODS = '10.244.1.0/24'

const hostPod = (machine: Machine) =>
  ssh(machine, 'ip address replace 10.244.1.5/32 dev lo').then(() => serveName(machine))
const askPod = (machine: Machine) => ssh(machine, 'busybox wget -qO- http://10.244.1.5:8080/')

await t.test('two networks route the same pod range, each to its own machine', async (t) => {
  const other = await networks.ensure(newKey(lab.owner), { cidr: '10.66.0.0/24' }, signal)
  const [a, b, client, c, otherClient] = await Promise.all([
    ...['a', 'b', 'client'].map((name) => lab.newMachine(name)),
    ...['c', 'client'].map((name) => lab.newMachine(name, { network: other.id })),
  ])
  await Promise.all([a, b, c].map(hostPod))
  const route = (machine: Machine) => ({ network: lab.network.id, cidr: PODS, machine: machine.id })
  await networks.addRoute(route(a), signal)
  await networks.addRoute({ ...route(c), network: other.id }, signal)
  t.strictSame([await askPod(client), await askPod(otherClient)], ['a', 'c'])

  await networks.addRoute(route(b), signal)
  await networks.removeRoute(route(a), signal)
  t.equal(await askPod(client), 'b', 'a range that has moved on is left alone')
  await machines.remove(lab.keyOf(b), signal)
  await t.rejects(askPod(client), /unreachable/, "a machine's routes go with it")

  await t.rejects(networks.addRoute(route(c), signal), { kind: 'invalid', message: /not in the network/ })
  await t.rejects(networks.addRoute({ ...route(a), cidr: lab.network.cidr }, signal), { kind: 'invalid' })
  await t.rejects(networks.remove(lab.keyOf(other), signal), { message: /in use \(machines: 2/ })
  await Promise.all([a, client, c, otherClient].map((machine) => machines.remove(lab.keyOf(machine), signal)))
  await networks.remove(lab.keyOf(other), signal)
  t.strictSame(tracesOf([other.id], lab.host.stateDir), [])
})

await t.test('managers that choose at once get different ranges', async (t) => {
  const hosts = [1, 2, 3, 4].map(newHost)
  const clouds = hosts.map((host) => plugin.openIaas({}, host))
  const chosen = await Promise.all(clouds.map(({ networks }) => networks.ensure(newKey(lab.owner), {}, signal)))
  t.equal(new Set([lab.network, ...chosen].map(({ cidr }) => cidr)).size, 5)
  await t.rejects(networks.ensure(newKey(lab.owner), { cidr: chosen[0].cidr }, signal), {
    kind: 'invalid',
    message: /clashes/,
  })
  await Promise.all(clouds.map((cloud) => removeAll(cloud, lab.owner)))
  for (const { stateDir } of hosts) rmSync(stateDir, { recursive: true })
})

await t.test('a full network has no capacity', async (t) => {
  const tiny = await networks.ensure(newKey(lab.owner), { cidr: '10.66.1.0/29' }, signal)
  await Promise.all(['a', 'b', 'c', 'd'].map((name) => lab.newMachine(name, { network: tiny.id })))
  await t.rejects(lab.newMachine('e', { network: tiny.id }), { kind: 'capacity' })
})

await t.test('elsewhere, it is not said to be gone', async (t) => {
  const call = JSON.stringify({ host: lab.host, steps: [['networks', 'find', lab.keyOf(lab.network)]] })
  const caller = fileURLToPath(new URL('caller.js', import.meta.url))
  await t.rejects(
    promisify(execFile)('unshare', ['--net', process.execPath, caller, call]),
    /another network namespace/,
  )

  const path = `${lab.host.stateDir}/network-${lab.network.id}/record.json`
  const record = readFileSync(path, 'utf8')
  writeFileSync(path, JSON.stringify({ ...JSON.parse(record), host: { id: 'other', name: 'far-away' } }))
  await t.rejects(networks.find(lab.keyOf(lab.network), signal), { kind: 'denied', message: /far-away/ })
  writeFileSync(path, record)
})

await t.test('everything comes back after the kernel has forgotten it', async (t) => {
  const [server, client, volume] = await Promise.all([
    lab.newMachine('server'),
    lab.newMachine('client'),
    lab.newVolume(),
  ])
  await hostPod(server)
  await networks.addRoute({ network: lab.network.id, cidr: PODS, machine: server.id }, signal)
  const { device } = await volumes.attach(volume.id, server.id, signal)
  await ssh(server, `echo kept >${device}`)
  const spec = {
    network: lab.network.id,
    listeners: [{ protocol: 'TCP' as const, port: 80, targetPort: 8080 }],
    members: [{ machine: server.id, address: server.privateAddress }],
    sourceRanges: [],
    sticky: false,
  }
  const balancer = await loadBalancers.ensure(newKey(lab.owner), spec, signal)

  await reboot(lab.host.stateDir)

  t.match(await machines.find(lab.keyOf(server), signal), { status: 'stopped' })
  t.not((await networks.ensure(newKey(lab.owner), {}, signal)).cidr, lab.network.cidr, 'its range is still its own')
  await Promise.all([
    machines.ensure(lab.keyOf(server), lab.machineSpec('server'), signal),
    machines.ensure(lab.keyOf(client), lab.machineSpec('client'), signal),
    loadBalancers.ensure(lab.keyOf(balancer), spec, signal),
  ])
  await hostPod(server)
  t.equal(await askPod(client), 'server')
  t.equal(await ssh(server, `head -c4 ${device}`), 'kept')
  t.equal(await until(() => get(balancer.address).catch(() => '')), 'server')
})
