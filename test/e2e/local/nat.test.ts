// Plays a host with a way out: the test moves into namespaces of its own, and "the outside" is a second one.
import { spawn } from 'node:child_process'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { isolate } from '../../support/isolate.ts'
import { openLab, shell, signal, ssh, tracesOf } from './lab.ts'

isolate('--net', '--mount')
const { default: t } = await import('tap')

const ECHO_ADDRESS = `require('http').createServer((request, response) => response.end(request.socket.remoteAddress))
  .listen(80, '0.0.0.0', () => console.log('listening'))`
const outside = spawn('unshare', ['--net', process.execPath, '-e', ECHO_ADDRESS], {
  stdio: ['ignore', 'pipe', 'inherit'],
})
t.teardown(() => outside.kill())
await once(outside.stdout, 'data')

shell(`
  ip link set lo up
  ip link add uplink type veth peer downlink netns ${outside.pid}
  ip address add 192.0.2.2/24 dev uplink
  ip link set uplink up
  ip route add default via 192.0.2.1
  nsenter -t ${outside.pid} -n sh -ec 'ip address add 192.0.2.1/24 dev downlink; ip address add 198.51.100.1/32 dev downlink; ip link set downlink up'
  echo 0 >/proc/sys/net/ipv4/ip_forward
  nft 'add table inet firewall; add chain inet firewall forward { type filter hook forward priority 0; policy drop; }'
  resolver=$(mktemp); echo nameserver 127.0.0.53 >$resolver; mount --bind $resolver /etc/resolv.conf; rm $resolver`)

// Like systemd-resolved, it listens on the host's loopback. Every name is 198.51.100.1.
const resolver = createSocket('udp4', (query, { port, address }) => {
  const wantsAddress = query.readUInt16BE(query.length - 4) === 1
  const record = wantsAddress ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 198, 51, 100, 1] : []
  const answer = Buffer.concat([query, Buffer.from(record)])
  answer.writeUInt16BE(0x8180, 2)
  answer.writeUInt16BE(wantsAddress ? 1 : 0, 6)
  resolver.send(answer, port, address)
})
resolver.bind(53, '127.0.0.53').unref()

const hostState = () => shell('nft list ruleset; cd /proc/sys/net/ipv4; cat ip_forward conf/uplink/forwarding')
const before = hostState()
const lab = await openLab(t)
const machine = await lab.newMachine('inside')

await t.test('machines get out, though the host forwards nothing', async (t) => {
  t.equal(await ssh(machine, 'getent ahostsv4 example.test | head -1 | cut -d" " -f1'), '198.51.100.1', 'names resolve')
  t.equal(
    await ssh(machine, 'busybox wget -qO- http://198.51.100.1/'),
    '192.0.2.2',
    "the outside sees the host's address",
  )

  await lab.iaas.networks.addRoute({ network: lab.network.id, cidr: '10.244.1.0/24', machine: machine.id }, signal)
  await ssh(machine, 'ip address add 10.244.1.5/32 dev lo; ip route replace $(ip route show default) src 10.244.1.5')
  t.equal(await ssh(machine, 'busybox wget -qO- http://198.51.100.1/'), '192.0.2.2', "a pod's address gets out too")

  const routes = shell('nsenter --net="/run/slipway/$1/router" ip route', lab.network.id)
  t.match(routes, /^unreachable 169\.254\.0\.0\/16/m, 'link-local addresses are not passed on')
  t.equal(hostState(), before, "the host's firewall and forwarding are as they were")

  await lab.iaas.machines.remove(lab.keyOf(machine), signal)
  await lab.iaas.networks.remove(lab.keyOf(lab.network), signal)
  t.strictSame(tracesOf([lab.network.id], lab.host.stateDir), [])
})
