import t from 'tap'
import { placeCgroup } from '../../../plugins/local/host/cgroup-layout.ts'

const HIERARCHIES = [
  'cpu,cpuacct',
  'cpuset',
  'memory',
  'devices',
  'freezer',
  'blkio',
  'pids',
  'net_cls',
  'name=systemd',
]

/** A version 1 host. A container sees each hierarchy mounted from its own cgroup, which is `root`. */
function hybrid({ root = '/', own = '/caller', systemd = false, hierarchies = HIERARCHIES }) {
  const mounts = [
    '30 20 0:26 / /sys/fs/cgroup ro shared:9 - tmpfs tmpfs ro,mode=755',
    '31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw',
    ...hierarchies.map(
      (name) => `32 30 0:28 ${root} /sys/fs/cgroup/${name.replace('name=', '')} rw - cgroup cgroup rw,${name}`,
    ),
  ]
  const membership = [...hierarchies.map((name, index) => `${index + 1}:${name}:${own}`), `0::${own}`]
  const { folders } = placeCgroup('ours', { mounts: mounts.join('\n'), membership: membership.join('\n'), systemd })
  return folders.map(({ path }) => path.replace('/sys/fs/cgroup/', ''))
}

await t.test('on version 2 it goes to the top', async (t) => {
  const mounts = '30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate'
  const cgroup = placeCgroup('ours', { mounts, membership: '0::/user.slice/session-1.scope', systemd: true })
  t.strictSame(cgroup, { version: 2, path: '/sys/fs/cgroup/ours' })
})

await t.test("on version 1 it goes below the caller's, in the hierarchies that it needs", async (t) => {
  const below = (folder: string) => HIERARCHIES.slice(0, 7).map((name) => `${name}/${folder}`)
  t.strictSame(hybrid({}), below('caller/ours'))
  t.strictSame(hybrid({ root: '/docker/abc', own: '/docker/abc' }), below('ours'))
  t.strictSame(
    hybrid({ systemd: true }),
    [...below('ours'), 'systemd/ours', 'unified/ours'],
    "but out of systemd's reach",
  )
})

await t.test('a missing controller is named', async (t) => {
  const hierarchies = HIERARCHIES.filter((name) => name !== 'memory')
  t.throws(() => hybrid({ hierarchies }), { kind: 'denied', message: /lacks the cgroup controllers memory\./ })
})
