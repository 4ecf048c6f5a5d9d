// What a process that runs for months must not pile up.
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import t from 'tap'
import { Clouds } from '../../../services/engine/ledger/clouds.ts'
import { packageRoot } from '../../../services/engine/package-cache.ts'
import { Secrecy } from '../../../services/engine/secrecy.ts'
import { Slots } from '../../../services/engine/slots.ts'
import { blobs, blueprints, DEFAULT_TENANT } from '../../../services/store/index.ts'
import { openRig } from '../../support/rig.ts'
import { until } from '../../support/until.ts'
import { probeNode, probeRig } from './probe.ts'

/** Well above the noise, and well below what the leaks that are looked for come to. */
const SLACK_BYTES = 3_000_000

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')

async function liveBytes() {
  // What is only weakly held goes a turn later.
  for (let round = 0; round < 3; round++) await sleep(20).then(() => collect())
  return process.memoryUsage().heapUsed
}

t.test("the signals that operations make of theirs leave nothing on the worker's own", async (t) => {
  const d = await (await probeRig(t, {})).deploy({ db: probeNode() })
  await d.run('install')
  d.when('stop db', (_inputs, { signal }) => {
    for (let call = 0; call < 150_000; call++) AbortSignal.any([signal])
  })
  const before = await liveBytes()
  await d.run('stop')
  t.ok((await liveBytes()) - before < SLACK_BYTES)
})

t.test('slots for which some work always waits forget the work that is done', async (t) => {
  const slots = new Slots(1)
  const before = await liveBytes()
  const after = await new Promise<number>((resolve) => {
    const relay = (left: number) =>
      void slots.run(async () => (left > 0 ? relay(left - 1) : resolve(await liveBytes())))
    relay(100_000)
  })
  t.ok(after - before < SLACK_BYTES)
})

t.test("a cloud's client is let go once its account is no longer used", async (t) => {
  const opened = []
  const rig = await openRig({}, { idle: { openIaas: ({ region }) => (opened.push(region), {}) } })
  t.teardown(() => rig.close())
  let now = 0
  const clouds = new Clouds({ ...rig.engine, clock: { now: () => now } }, rig.engine.metrics)
  async function use(hours: number, ...regions: string[]) {
    now = hours * 3_600_000
    for (const region of regions)
      await clouds.account({ tenant: DEFAULT_TENANT, cloud: { iaas: 'idle', region } }, new Secrecy())
  }
  await use(0, 'busy', 'left')
  await use(24, 'busy', 'new', 'busy', 'left')
  t.strictSame(opened, ['busy', 'left', 'new', 'left'])
})

t.test('a worker removes its copy of a package that another process has deleted', async (t) => {
  const rig = await openRig({})
  t.teardown(() => rig.close())
  const { store } = rig.engine
  async function unpacked(description: string) {
    const id = await rig.upload({ description, node_templates: { node: { type: 'cloudify.nodes.Root' } } })
    const { uid, digest } = await blueprints.find(store.sql, DEFAULT_TENANT, id)
    return { uid, root: await packageRoot(rig.engine, digest) }
  }
  const [kept, deleted] = [await unpacked('kept'), await unpacked('deleted')]
  await store.transaction((tx) => blobs.release(tx, deleted.uid))
  // It looks when it starts, and then every hour.
  await rig.startWorker(rig.newEngine())
  await until(() => !existsSync(deleted.root))
  t.ok(existsSync(kept.root))
})
