// A local cloud for one test file, and ways to look at it from outside.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import ssh2 from 'ssh2'
import type { Test } from 'tap'
import { plugin } from '../../../plugins/local/index.ts'
import type { Identified, JsonObject, Machine, MachineSpec } from '../../../plugins/sdk/index.ts'
import { cacheDir } from '../../support/cache.ts'
import { newKey, newOwner, removeAll } from '../../../plugins/conformance/keys.ts'
import { until } from '../../support/until.ts'

export const signal = new AbortController().signal

const login = ssh2.utils.generateKeyPairSync('ecdsa', { bits: 256 })

export const LET_US_IN = `mkdir -p /root/.ssh && echo '${login.public}' >/root/.ssh/authorized_keys`

/** The state folder's path is too long for a Unix socket, and has what mount options and shells trip over. */
export function newHost() {
  return {
    stateDir: mkdtempSync(`/var/tmp/slipway ${'long-'.repeat(20)}a,b:'$c-`),
    cacheDir,
    progress: () => {},
  }
}

export async function openLab(t: Test, settings: JsonObject = {}) {
  t.setTimeout(900_000)
  const host = newHost()
  const iaas = plugin.openIaas(settings, host)
  const owner = newOwner()
  await iaas.check(signal)
  const image = await iaas.catalog.resolveImage('debian-12', signal)
  t.teardown(async () => {
    await removeAll(iaas, owner)
    rmSync(host.stateDir, { recursive: true })
  })
  const network = await iaas.networks.ensure(newKey(owner), {}, signal)
  const machineSpec = (name: string, rest: Partial<MachineSpec> = {}): MachineSpec => ({
    name,
    network: network.id,
    type: 'small',
    zone: 'local-a',
    image,
    userData: LET_US_IN,
    ...rest,
  })
  return {
    host,
    iaas,
    owner,
    network,
    machineSpec,
    keyOf: ({ key }: Identified) => ({ id: key, owner }),
    newMachine: (name: string, rest?: Partial<MachineSpec>) =>
      iaas.machines.ensure(newKey(owner), machineSpec(name, rest), signal),
    newVolume: (mib = 16) => iaas.volumes.ensure(newKey(owner), { zone: 'local-a', sizeBytes: mib * 2 ** 20 }, signal),
  }
}

export async function connectTo({ privateAddress }: Machine) {
  const client = new ssh2.Client()
  await once(client.connect({ host: privateAddress, username: 'root', privateKey: login.private }), 'ready')
  return client.setNoDelay(true)
}

/** Runs a script in a machine, over SSH, and returns its output. */
export async function ssh(machine: Machine, script: string): Promise<string> {
  const client = await connectTo(machine)
  try {
    const channel = await new Promise<ssh2.ClientChannel>((resolve, reject) =>
      client.exec(`set -e\n${script}`, (error, channel) => (error ? reject(error) : resolve(channel))),
    )
    const [[status], stdout, stderr] = await Promise.all([once(channel, 'close'), text(channel), text(channel.stderr)])
    if (status !== 0) throw new Error(`status ${status}: ${stderr}`)
    return stdout.trim()
  } finally {
    client.end()
  }
}

/** Adds a service that answers on port 8080 with the machine's name. */
export async function serveName(machine: Machine) {
  await ssh(
    machine,
    `mkdir -p /srv /etc/slipway/services/web && hostname >/srv/index.html && cd /etc/slipway/services
     printf '#!/bin/sh\nexec busybox httpd -f -p 8080 -h /srv\n' >web/run && chmod +x web/run && s6-svscanctl -a .`,
  )
  await until(() => get(`${machine.privateAddress}:8080`))
}

/** One request on a connection of its own. */
export async function get(authority: string): Promise<string> {
  const response = await fetch(`http://${authority}/`, { headers: { connection: 'close' } })
  return (await response.text()).trim()
}

function readProcess(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8')
  } catch {
    return ''
  }
}

/** The live processes that run for a resource, or that name it in their arguments. */
export function processesOf(id: string): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter(
      (pid) => readProcess(pid, 'cmdline') && (readProcess(pid, 'cgroup') + readProcess(pid, 'cmdline')).includes(id),
    )
}

export async function pullThePlug({ id }: Identified) {
  for (const pid of processesOf(id)) {
    try {
      process.kill(pid, 'SIGKILL')
    } catch (error) {
      if (error.code !== 'ESRCH') throw error
    }
  }
  await until(() => processesOf(id).length === 0)
}

export function shell(script: string, ...args: string[]): string {
  return execFileSync('sh', ['-ec', script, 'sh', ...args], { encoding: 'utf8' }).trim()
}

/** Takes from the resources in a state folder all that a reboot of the host would. */
export async function reboot(stateDir: string) {
  const idsOf = (kind = '') =>
    readdirSync(stateDir).flatMap((name) => (name.startsWith(kind) && /(?<=-)\w{16}$/.exec(name)) || [])
  await Promise.all(idsOf().map((id) => pullThePlug({ id })))
  for (const id of idsOf())
    shell('find /sys/fs/cgroup -depth -type d -path "*/slipway-$1*" -delete 2>/dev/null || true', id)
  for (const id of idsOf('volume'))
    shell('losetup -nO NAME -j "$1" | xargs -r losetup -d', `${stateDir}/volume-${id}/data`)
  for (const id of idsOf('network')) shell('umount "/run/slipway/$1/router"', id)
  shell('cd /run/slipway; rm -rf "$@"', ...idsOf())
  await until(() => idsOf('network').every((id) => !shell('ip link').includes(id.slice(0, 12))))
}

/** Whatever the host still has of these resources. */
export function tracesOf(ids: string[], stateDir: string): string[] {
  const lines = [
    shell('cat /proc/self/mountinfo /proc/net/dev; losetup --noheadings --output BACK-FILE'),
    // Others' cgroups may vanish during the search.
    shell("find /sys/fs/cgroup -name 'slipway-*' -prune 2>/dev/null || true"),
    ...['/run/slipway', stateDir].flatMap((folder) => (existsSync(folder) ? readdirSync(folder) : [])),
  ].flatMap((output) => output.split('\n'))
  return ids.flatMap((id) => [
    ...lines.filter((line) => line.includes(id.slice(0, 12))),
    ...processesOf(id).map((pid) => readProcess(pid, 'cmdline')),
  ])
}

/** Has local networks start their NAT, through which they reach each other and `address`. The link leads nowhere. */
export function pretendWayOut(address = '203.0.113.1') {
  if (shell('ip route') !== '') throw new Error('This changes its network namespace, so run it through test/offline.')
  shell(
    `ip link add nowhere up type bridge && ip address add ${address}/24 dev nowhere && ip route add default dev nowhere`,
  )
  return address
}
