import { getBlueprint, modelOf } from '../../../services/engine/blueprints.ts'
import { situationOf } from '../../../services/engine/executions.ts'
import { differenceFrom } from '../../../services/engine/workflows/update-plan.ts'
import { DEFAULT_TENANT } from '../../../services/store/index.ts'
import { onBothSetups } from '../../support/setups.ts'
import { probeBlueprint, probeNode, probeRig, refuse } from './probe.ts'

const fixed = (size = 1, rest = {}) => probeNode({ operations: ['create', 'delete'], properties: { size }, ...rest })
const flexible = (size: unknown = 1) => probeNode({ operations: ['create', 'update', 'delete'], properties: { size } })

onBothSetups(async (t, backing) => {
  const rig = await probeRig(t, backing)

  async function installed(nodes: object, rest = {}) {
    const d = await rig.deploy(nodes, rest)
    await d.run('install')
    d.calls()
    async function preview(blueprintId: string) {
      const { uid } = await getBlueprint(rig.engine, DEFAULT_TENANT, blueprintId)
      const { changes } = differenceFrom(
        await situationOf(rig.engine, await d.record()),
        await modelOf(rig.engine, uid),
        {},
      )
      return Object.fromEntries(changes.map((change) => [change.node, change]))
    }
    return { ...d, preview }
  }

  const next = (nodes: object) => rig.upload(probeBlueprint(nodes))

  await t.test('the preview tells each change, and the update does just that', async (t) => {
    const inside = fixed(1, { within: 'rigid' })
    const d = await installed({ same: fixed(), soft: flexible(), rigid: fixed(), inside, old: fixed() })
    const before = await d.instances()
    const id = await next({ same: fixed(), soft: flexible(2), rigid: fixed(2), inside, fresh: fixed() })

    const changes = await d.preview(id)
    t.strictSame(Object.keys(changes).sort(), ['fresh', 'inside', 'old', 'rigid', 'soft'])
    t.match(changes, {
      soft: { action: 'update', properties: [{ property: 'size', before: 1, after: 2, forcesReplacement: false }] },
      rigid: { action: 'replace', properties: [{ property: 'size', forcesReplacement: true }] },
      inside: { action: 'replace', reason: 'what contains it is replaced' },
      old: { action: 'delete' },
      fresh: { action: 'create' },
    })
    t.strictSame(d.calls(), [], 'a preview changes nothing')

    await d.run('update', { blueprint_id: id })
    t.strictSame(d.calls().sort(), [
      'create fresh',
      'create inside',
      'create rigid',
      'delete inside',
      'delete old',
      'delete rigid',
      'update soft',
    ])
    const ids = (instances) =>
      instances.filter(({ nodeId }) => nodeId !== 'old' && nodeId !== 'fresh').map(({ id }) => id)
    t.strictSame(ids(await d.instances()), ids(before), 'instances keep their identity')

    t.strictSame(await d.preview(id), {})
    await d.run('update', { blueprint_id: id })
    t.strictSame(d.calls(), [], 'it can be repeated')
  })

  await t.test('an input keeps its value unless it is given or reset', async (t) => {
    const d = await installed({ db: flexible({ get_input: 'size' }) }, { inputs: { size: { default: 1 } } })
    const sizes = []
    d.when('update db', async (_inputs, { instance }) => sizes.push((await instance.properties()).size))
    await d.run('update', { inputs: { size: 5 } })
    await d.run('update')
    await d.run('update', { reset_inputs: true })
    t.strictSame(sizes, [5, 1])
  })

  await t.test('an update that failed is finished by the next', async (t) => {
    const d = await installed({ db: flexible() })
    const id = await next({ db: flexible(2) })
    d.when('update db', refuse)
    t.match(await d.attempt('update', { blueprint_id: id }), { status: 'failed' })
    t.match(await d.preview(id), { db: { action: 'update', reason: 'its last update did not finish' } })
    d.when('update db')
    await d.run('update', { blueprint_id: id })
    t.strictSame(d.calls(), ['update db', 'update db'])
  })

  await t.test('what was scaled stays scaled', async (t) => {
    const d = await installed({ db: flexible() })
    await d.run('scale', { scalable_entity_name: 'db', delta: 2 })
    d.calls()
    await d.run('update', { blueprint_id: await next({ db: flexible(2) }) })
    t.strictSame(d.calls(), ['update db', 'update db', 'update db'])
  })

  await t.test('a failed drift check replaces nothing', async (t) => {
    const d = await installed({ db: probeNode({ operations: ['create', 'check_drift', 'delete'] }) })
    d.when('check_drift db', refuse)
    await d.run('update')
    t.strictSame(d.calls(), ['check_drift db'])
    d.when('check_drift db', () => ({ size: 2 }))
    await d.run('update')
    t.strictSame(d.calls(), ['check_drift db', 'delete db', 'create db'])
  })

  await t.test('protect blocks every deletion, even after the node has left the blueprint', async (t) => {
    const guarded = (properties: object) => probeNode({ operations: ['create', 'delete'], properties })
    const d = await installed({ db: guarded({ protect: true }), other: fixed() })
    const forbidden = { code: 'illegal_action_error', message: /db_\w+, which `protect: true` forbids/ }
    const without = await next({ other: fixed() })
    await t.rejects(d.start('uninstall', { ignore_failure: true }), forbidden)
    await t.rejects(d.start('scale', { scalable_entity_name: 'db', delta: -1 }), forbidden)
    await t.rejects(d.start('update', { blueprint_id: without }), forbidden)
    await t.rejects(
      d.start('update', { blueprint_id: await next({ db: guarded({ protect: false, size: 2 }) }) }),
      forbidden,
    )
    t.match(await d.attempt('heal', { force_reinstall: true }), { status: 'failed', error: forbidden.message })
    t.strictSame(d.calls(), [])

    await d.run('update', { blueprint_id: await next({ db: guarded({ protect: false }), other: fixed() }) })
    await d.run('update', { blueprint_id: without })
    t.strictSame(d.calls(), ['delete db'])
  })
})
