import { onBothSetups } from '../../support/setups.ts'
import { probeNode, probeRig, refuse } from './probe.ts'

const only = (operations: string[], rest = {}) => probeNode({ operations, ...rest })

const NODES = {
  host: only(['create', 'delete']),
  app: only(['create', 'delete'], { within: 'host' }),
  front: only([], { linked: ['app'] }),
}

onBothSetups(async (t, backing) => {
  const rig = await probeRig(t, backing)

  async function installed() {
    const d = await rig.deploy(NODES)
    await d.run('install')
    d.calls()
    const ids = async (node?: string) =>
      (await d.instances()).filter(({ nodeId }) => nodeId === (node ?? nodeId)).map(({ id }) => id)
    return { ...d, ids }
  }

  await t.test('scaling out multiplies the contents, and links those that were there', async (t) => {
    const d = await installed()
    const [first] = await d.ids('host')
    await d.run('scale', { scalable_entity_name: 'host', delta: '+1' })
    t.strictSame(d.calls(), ['create host', 'create app', 'establish front'])
    t.equal((await d.ids('app')).length, 2)

    await d.run('scale', { scalable_entity_name: 'host', delta: -1, exclude_instances: first })
    t.strictSame(d.calls(), ['unlink front', 'delete app', 'delete host'])
    t.strictSame(await d.ids('host'), [first])
  })

  await t.test('a failed scale-out removes all that it made, the instances that did start included', async (t) => {
    const d = await installed()
    const before = await d.ids()
    d.when('create app', refuse)
    t.match(await d.attempt('scale', { scalable_entity_name: 'host' }), {
      status: 'failed',
      error: /were removed again/,
    })
    t.strictSame(
      d.calls().filter((call) => !call.endsWith('front')),
      ['create host', 'create app', 'delete app', 'delete host'],
    )
    t.strictSame(await d.ids(), before)
  })

  await t.test('an instance that cannot be deleted keeps its record', async (t) => {
    const d = await installed()
    d.when('delete app', refuse)
    t.match(await d.attempt('scale', { scalable_entity_name: 'host', delta: -1 }), { status: 'failed' })
    t.strictSame(await d.states(), { host: 'started', app: 'deleting', front: 'started' })
  })

  await t.test('an impossible request is refused', async (t) => {
    const d = await installed()
    const scale = (parameters: object) => d.start('scale', { scalable_entity_name: 'host', ...parameters })
    await t.rejects(scale({ delta: -2 }), /has 1 instances, so it cannot lose 2/)
    await t.rejects(scale({ scalable_entity_name: 'ghost' }), /no node or scaling group named 'ghost'/)
    await t.rejects(scale({ delta: 1, include_instances: ['x'] }), /only when scaling in/)
    await t.rejects(scale({ delta: -1, exclude_instances: await d.ids('host') }), /More instances are excluded/)
    t.strictSame(d.calls(), [])
  })
})
