// What an install does with its cloud's check.
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { PluginError } from '../../../plugins/sdk/index.ts'
import { NETWORK as network } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin } from '../../simulation/plugins.ts'
import { collectOften } from '../../support/garbage.ts'
import { openRig } from '../../support/rig.ts'

const cloud = new Cloud({ hasIdempotencyTokens: true, visibilityDelayMs: 0 }, Date.now)
const plain = cloudPlugin(cloud, async (_request, effect) => effect())
let faults: Error[] = []
const check = async () => (faults.length > 0 ? Promise.reject(faults.shift()) : undefined)
const rig = await openRig({}, { simulated: { openIaas: (...given) => ({ ...plain.openIaas(...given), check }) } })
t.teardown(() => rig.close())

const throttled = (retryAfterMs = 1) => new PluginError('transient', 'Too many calls.', { retryAfterMs })
const deployment = await rig.deploy({ node_templates: { network } })

await t.test('a passing fault hides no finding', async (t) => {
  faults = [throttled(), new PluginError('denied', 'It lacks a permission.')]
  await t.rejects(deployment.start('install'), { message: /^It lacks a permission\.$/ })
})

await t.test('nothing is made on a cloud that cannot be checked', async (t) => {
  for (faults of [[throttled(), throttled(), throttled()], [throttled(3_600_000)]]) {
    await t.rejects(deployment.start('install'), { message: 'simulated could not be checked: Too many calls.' })
  }
  t.equal(cloud.things.size, 0)
})

await t.test('one that answers at last is built on', async (t) => {
  faults = [throttled(), throttled()]
  await deployment.run('install')
  t.equal(cloud.things.size, 1)
})

await t.test('a check that hangs is given up, although its plugin only passes the signal on', async (t) => {
  collectOften(t)
  const timeout = AbortSignal.timeout.bind(AbortSignal)
  // Not with `t.capture`, whose record of the call would keep the signal alive.
  AbortSignal.timeout = () => timeout(500)
  t.teardown(() => void (AbortSignal.timeout = timeout))
  const hang = (signal: AbortSignal) =>
    sleep(5000, undefined, { signal: AbortSignal.any([signal]) }).catch(() =>
      Promise.reject(new PluginError('denied', 'It took too long.')),
    )
  const slow = await openRig(
    {},
    { simulated: { openIaas: (...given) => ({ ...plain.openIaas(...given), check: hang }) } },
  )
  t.teardown(() => slow.close())
  await t.rejects((await slow.deploy({ node_templates: { network } })).start('install'), /It took too long/)
})
