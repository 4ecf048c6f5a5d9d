import { existsSync, readFileSync } from 'node:fs'
import t from 'tap'
import { openLab, shell, signal, ssh, tracesOf } from './lab.ts'

const lab = await openLab(t)
const machine = await lab.newMachine('confined')
const v2 = existsSync('/sys/fs/cgroup/cgroup.controllers')
t.comment(`cgroup ${v2 ? 'v2' : 'v1'}`)

await t.test('it has namespaces of its own', async (t) => {
  for (const kind of ['pid', 'mnt', 'net', 'uts', 'ipc', 'cgroup']) {
    t.not(await ssh(machine, `readlink /proc/1/ns/${kind}`), shell(`readlink /proc/self/ns/${kind}`), kind)
  }
  await ssh(machine, 'mount -t tmpfs made-inside /mnt')
  t.notMatch(readFileSync('/proc/self/mountinfo', 'utf8'), 'made-inside')
  t.equal(await ssh(machine, 'findmnt -no PROPAGATION /'), 'shared')
})

await t.test("it cannot change the host's kernel", async (t) => {
  const wanted = 'kernel/panic kernel/panic_on_oops vm/overcommit_memory vm/panic_on_oom kernel/keys/root_maxkeys'
  t.equal(
    await ssh(machine, `cd /proc/sys; cat ${wanted} | xargs; stat -fc %T ${wanted} | uniq`),
    '10 1 1 0 1000000\ntmpfs',
  )
  const writable =
    'for path in /proc/sys/vm/swappiness /proc/sys/net/ipv4/ip_forward /sys/kernel; do [ ! -w $path ] || echo $path; done'
  t.equal(await ssh(machine, writable), '/proc/sys/net/ipv4/ip_forward')
  t.equal(
    await ssh(machine, 'find /sys/block /sys/module /sys/firmware -mindepth 1; cat /proc/partitions /dev/kmsg'),
    '',
  )
  const capabilities = /^Capability bounding set: (.*)$/m.exec(await ssh(machine, 'setpriv --dump'))[1]
  t.match(capabilities, 'sys_admin')
  t.notMatch(capabilities, /sys_boot|sys_module|sys_time|sys_rawio|syslog|dac_read_search/)
})

await t.test('it opens no disk but its own', async (t) => {
  const [neighbour, volume] = await Promise.all([lab.newMachine('neighbour'), lab.newVolume()])
  const { device } = await lab.iaas.volumes.attach(volume.id, neighbour.id, signal)
  const numbers = await ssh(neighbour, `head -c1 ${device} >/dev/null; stat -c '%Hr %Lr' ${device}`)
  t.equal(await ssh(machine, 'find /dev -type b'), '')
  await ssh(machine, `mknod /dev/theirs b ${numbers}`)
  await t.rejects(ssh(machine, 'head -c1 /dev/theirs'), /Operation not permitted/)
})

await t.test('it has the size of its type', async (t) => {
  const limits = v2 ? 'memory.max pids.max' : 'memory/memory.limit_in_bytes pids/pids.max'
  t.equal(await ssh(machine, `cd /sys/fs/cgroup; cat ${limits}`), `${2 ** 30}\n2048`)
  t.equal(await ssh(machine, `grep -E '^0::|:pids:' /proc/1/cgroup | head -1 | cut -d: -f3`), v2 ? '/init' : '/')
})

await t.test('it runs its images as containers, and leaves nothing of them', async (t) => {
  const bundle = async (name: string, args: string[]) => {
    const spec = JSON.parse(
      await ssh(machine, `mkdir -p /var/lib/${name}/rootfs; cd /var/lib/${name}; runc spec; cat config.json`),
    )
    spec.process = { ...spec.process, args, terminal: false }
    spec.root.readonly = false
    spec.linux = { ...spec.linux, cgroupsPath: `/${name}`, resources: { memory: { limit: 2 ** 26 } } }
    await ssh(
      machine,
      `cd /var/lib/${name}; echo '${JSON.stringify(spec)}' >config.json
       ctr --connect-timeout 2m images import /usr/share/slipway/images/${name}.tar
       ctr images mount --rw slipway.local/${name}:1 $PWD/rootfs`,
    )
  }
  await ssh(machine, 'containerd >/var/log/containerd.log 2>&1 &')
  await bundle('busybox', ['sh', '-c', 'touch /tmp/file && whoami'])
  await bundle('pause', ['/bin/catatonit', '-P'])
  t.equal(await ssh(machine, 'runc run --bundle /var/lib/busybox busybox'), 'root')
  await ssh(machine, 'runc run --detach --bundle /var/lib/pause pause >/dev/null 2>&1; runc pause pause')
  t.equal(
    await ssh(machine, `cat /sys/fs/cgroup/${v2 ? 'pause/memory.max' : 'memory/pause/memory.limit_in_bytes'}`),
    `${2 ** 26}`,
  )

  await lab.iaas.machines.remove(lab.keyOf(machine), signal)
  t.strictSame(tracesOf([machine.id], lab.host.stateDir), [], 'not even of one that is frozen')
})
