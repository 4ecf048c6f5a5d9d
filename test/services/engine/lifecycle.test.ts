import { onBothSetups } from '../../support/setups.ts'
import { LIFECYCLE, probeNode, probeRig, refuse } from './probe.ts'

const STACK = { web: probeNode({ linked: ['db'] }), db: probeNode() }

onBothSetups(async (t, backing) => {
  const rig = await probeRig(t, backing)

  await t.test('install runs targets first, and uninstall sources first', async (t) => {
    const d = await rig.deploy(STACK)
    await d.run('install')
    t.strictSame(d.calls(), [
      'create db',
      'configure db',
      'start db',
      'create web',
      'preconfigure web',
      'configure web',
      'postconfigure web',
      'start web',
      'establish web',
    ])
    t.strictSame(await d.states(), { db: 'started', web: 'started' })
    await d.run('install')
    t.strictSame(d.calls(), [], 'a second install has nothing to do')
    await d.run('uninstall')
    t.strictSame(d.calls(), ['stop web', 'unlink web', 'delete web', 'stop db', 'delete db'])
    t.strictSame(await d.states(), { db: 'deleted', web: 'deleted' })
  })

  await t.test('each step is stored before it takes effect', async (t) => {
    const d = await rig.deploy({ db: probeNode() })
    const seen = []
    for (const name of LIFECYCLE) d.when(`${name} db`, async () => seen.push((await d.states()).db))
    await d.run('install')
    await d.run('uninstall')
    t.strictSame(seen, ['creating', 'configuring', 'starting', 'stopping', 'deleting'])
  })

  await t.test('a failure holds back its dependents only, and a second install goes on from there', async (t) => {
    const d = await rig.deploy({ ...STACK, other: probeNode() })
    d.when('configure db', refuse)
    t.match(await d.attempt('install'), { status: 'failed', error: /^configure of db_\w{6} failed: It will not\.$/ })
    t.strictSame(await d.states(), { db: 'configuring', web: 'uninitialized', other: 'started' })
    d.calls()
    d.when('configure db')
    await d.run('install')
    t.strictSame(d.calls().slice(0, 3), ['configure db', 'start db', 'create web'])
  })

  await t.test('a failed delete keeps its record, and holds back what it depends on', async (t) => {
    const d = await rig.deploy(STACK)
    d.when('create web', (_inputs, { instance }) => Object.assign(instance.runtimeProperties, { id: 'i-1' }))
    await d.run('install')
    d.when('delete web', refuse)
    t.match(await d.attempt('uninstall'), { status: 'failed' })
    t.strictSame(await d.states(), { db: 'started', web: 'deleting' })
    t.strictSame((await d.instance('web')).runtimeProperties, { id: 'i-1' })
    await d.run('uninstall', { ignore_failure: 'true' })
    t.strictSame(await d.states(), { db: 'deleted', web: 'deleted' })
  })

  await t.test('an instance outside the selection only unlinks and links again', async (t) => {
    const d = await rig.deploy(STACK)
    await d.run('install')
    d.calls()
    await d.run('reinstall', { node_ids: 'db' })
    t.strictSame(d.calls(), [
      'unlink web',
      'stop db',
      'delete db',
      'create db',
      'configure db',
      'start db',
      'establish web',
    ])
    await t.rejects(d.start('uninstall', { node_ids: ['bd'] }), /no node or node instance named bd/)
  })

  await t.test('rollback takes a half-made instance back, and full_rollback everything', async (t) => {
    const d = await rig.deploy(STACK)
    d.when('configure web', refuse)
    await d.attempt('install')
    d.calls()
    await d.run('rollback')
    t.strictSame(d.calls(), ['unlink web', 'delete web'])
    t.strictSame(await d.states(), { db: 'started', web: 'uninitialized' })
    await d.run('rollback', { full_rollback: true })
    t.strictSame(d.calls(), ['stop db', 'delete db'])
  })

  await t.test('stop goes in reverse, and no state changes', async (t) => {
    const d = await rig.deploy(STACK)
    await d.run('install')
    d.calls()
    await d.run('restart')
    t.strictSame(d.calls(), ['stop web', 'stop db', 'start db', 'start web'])
    await d.run('stop')
    t.strictSame(await d.states(), { db: 'started', web: 'started' })
  })

  await t.test('execute_operation passes arguments, and overrides an input only when allowed', async (t) => {
    const d = await rig.deploy(STACK)
    let given
    d.when('start db', (inputs) => {
      given = inputs
    })
    await d.run('execute_operation', { operation: 'start', node_ids: ['db'], operation_kwargs: '{"speed": 2}' })
    t.strictSame(given, { name: 'start', speed: 2 })
    const overriding = {
      operation: 'cloudify.interfaces.lifecycle.start',
      node_ids: ['db'],
      operation_kwargs: { name: 'other' },
    }
    await t.rejects(d.start('execute_operation', overriding), /allow_kwargs_override/)
    d.calls()
    await d.run('execute_operation', { ...overriding, allow_kwargs_override: true })
    t.strictSame(d.calls(), ['other db'])
  })

  await t.test('checks store their verdicts', async (t) => {
    const d = await rig.deploy({ db: probeNode({ operations: ['check_status', 'check_drift'] }) })
    await d.run('install')
    await d.run('check_status')
    d.when('check_status db', refuse)
    t.match(await d.attempt('check_status'), { status: 'failed' })
    d.when('check_drift db', () => ['size'])
    await d.run('check_drift')
    t.match((await d.instance('db')).systemProperties, {
      status: { ok: false },
      previous_status: { ok: true },
      configuration_drift: { ok: true, result: ['size'] },
    })
  })

  await t.test('a dry run tells the steps, and changes nothing', async (t) => {
    const d = await rig.deploy(STACK)
    const { events } = await d.run('install', {}, { dryRun: true })
    t.equal(events.filter(({ type }) => type === 'task_started').length, 9)
    t.strictSame(d.calls(), [])
    t.strictSame(await d.states(), { db: 'uninitialized', web: 'uninitialized' })
  })

  await t.test('an unknown workflow or parameter is refused before an execution exists', async (t) => {
    const d = await rig.deploy(STACK)
    await t.rejects(d.start('instal'), { code: 'nonexistent_workflow_error' })
    await t.rejects(d.start('install', { nodes: 'db' }), {
      code: 'illegal_execution_parameters_error',
      message: /no parameter nodes/,
    })
    await t.rejects(d.start('uninstall', { ignore_failure: 'perhaps' }), /ignore_failure: expected true or false/)
  })
})
