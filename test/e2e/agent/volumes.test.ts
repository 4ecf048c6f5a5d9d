import { closeSync, existsSync, mkdirSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { status } from '@grpc/grpc-js'
import { isolate } from '../../support/isolate.ts'
import { until } from '../../support/until.ts'
import { mountsOf, openNode, shell } from './node.ts'

isolate('--mount')
const { default: t } = await import('tap')
const node = await openNode(t)

await t.test('it introduces itself on sockets that only root can reach', async (t) => {
  const name = 'csi.slipway.io'
  const plugin = { type: 'CSIPlugin', name, endpoint: node.sockets.csi, supported_versions: ['1.0.0'] }
  t.same(await node.call('GetInfo'), plugin)
  t.has(await node.call('GetPluginInfo'), { name })
  t.same(await node.call('NodeGetInfo'), {
    node_id: 'worker',
    max_volumes_per_node: 7,
    accessible_topology: { segments: { 'topology.kubernetes.io/zone': 'zone-a' } },
  })
  t.has(await node.call('NodeGetCapabilities'), { capabilities: [{ rpc: { type: 'STAGE_UNSTAGE_VOLUME' } }] })
  await node.call('NotifyRegistrationStatus', { error: 'wrong version' })
  await until(() => node.log().includes('refused the registration: wrong version'))
  for (const socket of Object.values(node.sockets)) t.equal(statSync(socket).mode & 0o077, 0)
})

for (const [fs_type, mib] of Object.entries({ ext4: 32, xfs: 300 })) {
  await t.test(`a file on ${fs_type} outlasts repeated calls, a killed agent and a new mount`, async (t) => {
    const volume = node.newVolume(mib, { fs_type, mount_flags: ['noatime'] })
    for (const step of [volume.stage, volume.stage, volume.publish, volume.publish]) await step()
    t.strictSame(mountsOf(volume.device), [volume.staging, volume.target])
    t.match(shell('findmnt -no FSTYPE,OPTIONS "$1"', volume.target), new RegExp(`^${fs_type} +rw,noatime`))
    t.equal(statSync(volume.target).mode & 0o777, 0o755, "the agent's umask does not reach the pod")
    writeFileSync(`${volume.target}/file`, 'kept', { flush: true })
    const [bytes, inodes] = (await volume.measure()).usage
    t.strictSame([bytes.unit, inodes.unit], ['BYTES', 'INODES'])
    t.equal(
      `${bytes.total} ${bytes.available}`,
      shell('df -B1 --output=size,avail "$1" | tail -1 | xargs', volume.target),
    )

    await node.stop('SIGKILL')
    await node.start()
    for (const step of [volume.unpublish, volume.unpublish, volume.unstage, volume.unstage]) await step()
    t.strictSame([mountsOf(volume.device), existsSync(volume.target)], [[], false])
    await t.rejects(volume.measure(), { code: status.NOT_FOUND })

    await volume.stage()
    await volume.publish({ readonly: true })
    t.equal(readFileSync(`${volume.target}/file`, 'utf8'), 'kept')
    t.throws(() => writeFileSync(`${volume.target}/file`, ''), { code: 'EROFS' })
    await t.rejects(volume.publish(), { code: status.ALREADY_EXISTS })
  })
}

await t.test('a raw disk is shown as it is, also from a read-only folder of devices', async (t) => {
  const volume = node.newVolume(8)
  const devices = `${node.folder}/by-id`
  shell(
    'mkdir "$1"; mount -t tmpfs disks "$1"; cp -a "$2" "$1/disk"; mount -o remount,bind,ro "$1"',
    devices,
    volume.device,
  )
  const named = { publish_context: { device: `${devices}/disk` } }
  for (const step of [volume.stage, volume.publish, volume.publish]) await step(named)
  shell('printf raw >"$1"', volume.target)
  t.same((await volume.measure()).usage, [{ unit: 'BYTES', total: 8 * 2 ** 20 }])
  await volume.unpublish()
  await volume.unstage()
  t.strictSame([existsSync(volume.target), shell('tr -d "\\0" <"$1"', volume.device)], [false, 'raw'])
})

await t.test("a pod is never given the node's own disk, or another volume", async (t) => {
  const [volume, other] = [node.newVolume(8, {}), node.newVolume(8, {})]
  mkdirSync(volume.staging, { recursive: true })
  await t.rejects(volume.publish(), { code: status.FAILED_PRECONDITION })
  await other.stage()
  await t.rejects(volume.stage({ staging_target_path: other.staging }), { code: status.ALREADY_EXISTS })
  await t.rejects(volume.publish({ staging_target_path: other.staging }), { code: status.FAILED_PRECONDITION })
  t.notOk(existsSync(volume.target))
})

await t.test('what is still in use is neither reported unmounted nor deleted', async (t) => {
  const volume = node.newVolume(8, {})
  await volume.stage()
  const file = openSync(`${volume.staging}/open`, 'w')
  await t.rejects(volume.unstage(), { code: status.INTERNAL, details: /busy/ })
  closeSync(file)
  await volume.unstage()

  mkdirSync(volume.target, { recursive: true })
  writeFileSync(`${volume.target}/stray`, 'data')
  await t.rejects(volume.unpublish(), { code: status.INTERNAL })
  t.ok(existsSync(`${volume.target}/stray`))
})

await t.test('a wrong request is refused with its reason, and changes nothing', async (t) => {
  const volume = node.newVolume(8, {})
  const using = (mount: object, mode = 'SINGLE_NODE_WRITER') => ({
    volume_capability: { mount, access_mode: { mode } },
  })
  for (const [change, code, details] of [
    [{ volume_id: '' }, 'INVALID_ARGUMENT', /volume_id/],
    [{ staging_target_path: 'relative' }, 'INVALID_ARGUMENT', /staging_target_path/],
    [{ publish_context: {} }, 'INVALID_ARGUMENT', /publish_context.device/],
    [{ publish_context: { device: '/dev/null' } }, 'INVALID_ARGUMENT', /not a block device/],
    [{ publish_context: { device: `${node.folder}/absent` } }, 'NOT_FOUND', /has not appeared/],
    [{ volume_capability: {} }, 'INVALID_ARGUMENT', /volume_capability/],
    [using({ fs_type: 'ntfs' }), 'INVALID_ARGUMENT', /Use ext4 or xfs/],
    [using({ mount_flags: ['noatime,bind'] }), 'INVALID_ARGUMENT', /bind is not allowed/],
    [using({}, 'MULTI_NODE_MULTI_WRITER'), 'FAILED_PRECONDITION', /attaches to one node/],
    [using({}, 'SINGLE_NODE_READER_ONLY'), 'FAILED_PRECONDITION', /read-only volume is not formatted/],
  ]) {
    await t.rejects(volume.stage(change), { code: status[code], details })
  }
  t.equal(shell('tr -d "\\0" <"$1"', volume.device), '')
})

await t.test('a mount option that fails is not repeated in the error or the log', async (t) => {
  const error = await node
    .newVolume(8, { mount_flags: ['passphrase=hunter2'] })
    .stage()
    .catch((error) => error)
  t.equal(error.code, status.INTERNAL)
  await until(() => node.log().includes('NodeStageVolume failed: mount failed'))
  t.notMatch(error.message + node.log(), 'hunter2')
})

await t.test('it stops cleanly, and withdraws its registration', async (t) => {
  t.equal(await node.stop(), 0)
  t.notOk(existsSync(node.sockets.registration))
})
