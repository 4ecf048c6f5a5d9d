import { setTimeout as sleep } from 'node:timers/promises'
import { PluginError } from '../../../plugins/sdk/index.ts'
import { events } from '../../../services/store/index.ts'
import { onBothSetups } from '../../support/setups.ts'
import { until } from '../../support/until.ts'
import { gate, probeNode, probeRig, refuse } from './probe.ts'

const creating = (options = {}) => probeNode({ operations: ['create'], options })

const stumble = () => {
  throw new Error('Not now.')
}

onBothSetups(async (t, backing) => {
  const rig = await probeRig(t, backing)

  async function heldAtConfigure() {
    const d = await rig.deploy({ db: probeNode() })
    const held = gate()
    d.when('configure db', held.hold)
    const execution = await d.start('install')
    await held.reached
    d.calls()
    return { d, held, execution }
  }

  await t.test('N retries are N + 1 attempts, each of which sees what the last one saved', async (t) => {
    const d = await rig.deploy({ db: creating({ max_retries: 2 }) })
    d.when('create db', (_inputs, { instance: { runtimeProperties } }) => {
      runtimeProperties.tries = Number(runtimeProperties.tries ?? 0) + 1
      stumble()
    })
    const { error, events: told } = await d.attempt('install')
    t.match(error, /Not now/)
    t.equal(told.filter(({ type }) => type === 'task_rescheduled').length, 2)
    t.strictSame((await d.instance('db')).runtimeProperties, { tries: 3 })
  })

  await t.test('only a transient failure is retried', async (t) => {
    for (const kind of ['capacity', 'denied', 'invalid'] as const) {
      const d = await rig.deploy({ db: creating() })
      d.when('create db', () => Promise.reject(new PluginError(kind, 'No.')))
      await d.attempt('install')
      t.strictSame(d.calls(), ['create db'], kind)
    }
  })

  await t.test('a timeout aborts the operation, and is final unless it is recoverable', async (t) => {
    const attempts = [false, true].map(async (recoverable) => {
      const d = await rig.deploy({ db: creating({ timeout: 1, timeout_recoverable: recoverable }) })
      d.when('create db', (inputs, context) => {
        d.when('create db')
        return gate().hold(inputs, context)
      })
      return d.attempt('install')
    })
    t.match(await Promise.all(attempts), [{ status: 'failed', error: /timed out after 1 s/ }, { status: 'terminated' }])
  })

  await t.test('a timeout of many weeks does not pass at once', async (t) => {
    const d = await rig.deploy({ db: creating({ timeout: 99_999_999 }) })
    d.when('create db', (_inputs, { signal }) => sleep(50, null, { signal }))
    t.match(await d.attempt('install'), { status: 'terminated' })
  })

  await t.test('an execution whose error quotes a NUL still ends', async (t) => {
    const d = await rig.deploy({ db: creating() })
    const execution = await d.start('rollback', { node_ids: ['a\0b'] })
    await until(async () => (await execution.status()) === 'failed', { deadlineMs: 10_000 })
    t.match((await execution.ended()).error, 'named a\uFFFDb')
  })

  await t.test('cancel lets the running operation end, and resume goes on after it', async (t) => {
    const { d, held, execution } = await heldAtConfigure()
    t.equal((await execution.act('cancel')).status, 'cancelling')
    await until(async () =>
      (await events.from(rig.engine.store.sql, execution.id, 0, 100)).some(({ message }) =>
        message.startsWith('Cancelling'),
      ),
    )
    held.open()
    t.match(await execution.ended(), { status: 'cancelled' })
    t.strictSame([d.calls(), await d.states()], [[], { db: 'configured' }])
    await execution.act('resume')
    t.match(await execution.ended(), { status: 'terminated' })
    t.strictSame(d.calls(), ['start db'])
  })

  await t.test('kill interrupts the running operation, and resume repeats it', async (t) => {
    const { d, held, execution } = await heldAtConfigure()
    await execution.act('kill')
    t.match(await execution.ended(), { status: 'cancelled' })
    held.open()
    await execution.act('resume')
    await execution.ended()
    t.strictSame(d.calls(), ['configure db', 'start db'])
  })

  await t.test('force-cancel does not wait for the running operation, which can then write nothing', async (t) => {
    const { d, held, execution } = await heldAtConfigure()
    await execution.act('force-cancel')
    t.match(await execution.ended(), { status: 'cancelled' })
    held.open()
    await d.run('stop')
    t.strictSame([d.calls(), await d.states()], [['stop db'], { db: 'configuring' }])
    await t.rejects(execution.act('cancel'), { code: 'illegal_action_error' })
  })

  await t.test('resume repeats what failed, unless another workflow has changed the deployment', async (t) => {
    const d = await rig.deploy({ db: probeNode() })
    d.when('start db', refuse)
    const execution = await d.start('install')
    await execution.ended()
    d.calls()
    await execution.act('resume')
    t.match(await execution.ended(), { status: 'failed' })
    t.strictSame(d.calls(), ['start db'])
    await d.run('uninstall')
    await t.rejects(execution.act('resume'), {
      code: 'conflict_error',
      message: /uninstall has changed the deployment/,
    })
  })

  await t.test('a deployment runs one execution at a time; others are refused, or wait in order', async (t) => {
    const { d, held, execution } = await heldAtConfigure()
    await t.rejects(d.start('uninstall'), { code: 'existing_running_execution_error' })
    const [dropped, second, third] = [
      await d.start('restart', {}, { queue: true }),
      await d.start('stop', {}, { queue: true }),
      await d.start('start', {}, { queue: true }),
    ]
    t.equal(await second.status(), 'queued')
    t.equal((await dropped.act('cancel')).status, 'cancelled')
    held.open()
    t.match(
      await Promise.all([execution, second, third].map((each) => each.ended())),
      Array(3).fill({ status: 'terminated' }),
    )
    t.strictSame(d.calls(), ['start db', 'stop db', 'start db'])
  })

  await t.test('an execution with hundreds of waiting operations does not hold up a small one', async (t) => {
    const large = await rig.deploy({
      db: { ...creating(), capabilities: { scalable: { properties: { default_instances: 300 } } } },
    })
    const held = gate()
    large.when('create db', held.hold)
    const execution = await large.start('install')
    await held.reached
    await (await rig.deploy({ db: probeNode() })).run('install')
    t.equal(await execution.status(), 'started')
    held.open()
    t.match(await execution.ended(), { status: 'terminated' })
    t.equal(large.calls().length, 300)
  })

  await t.test('an operation that force-cancel left running is interrupted when its worker stops', async (t) => {
    const own = await probeRig(t, {})
    const d = await own.deploy({ db: creating() })
    const held = gate()
    let signal: AbortSignal
    d.when('create db', (inputs, context) => ((signal = context.signal), held.hold(inputs, context)))
    const execution = await d.start('install')
    await held.reached
    await execution.act('force-cancel')
    await execution.ended()
    t.notOk(signal.aborted)
    await own.stopWorker()
    t.ok(signal.aborted)
  })

  await t.test('a worker that stops hands its execution over between two steps', async (t) => {
    const { d, held, execution } = await heldAtConfigure()
    const stopped = rig.stopWorker()
    held.open()
    await stopped
    t.strictSame([d.calls(), await execution.status()], [[], 'started'])
    await rig.startWorker(rig.newEngine())
    t.match(await execution.ended(), { status: 'terminated' })
    t.strictSame(d.calls(), ['start db'])
  })
})
