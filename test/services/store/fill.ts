// node fill.js FILE: writes the fixture of this release's store format. A release that adds a format adds its fixture.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { pino } from 'pino'
import { systemClock as clock } from '../../../services/engine/clock.ts'
import { createEngine } from '../../../services/engine/engine.ts'
import { requestResource } from '../../../services/engine/ledger/provider-ledger.ts'
import { inProcessQueue } from '../../../services/engine/queue/in-process.ts'
import { systemRandom as random } from '../../../services/engine/random.ts'
import { Worker } from '../../../services/engine/worker.ts'
import { ensureAdmin } from '../../../services/manager/index.ts'
import { DEFAULT_TENANT, openStore, secrets } from '../../../services/store/index.ts'
import { EVERY_TYPE } from '../../simulation/blueprint.ts'
import { Cloud } from '../../simulation/cloud.ts'
import { cloudPlugin, coreWithoutSsh } from '../../simulation/plugins.ts'
import { pluginsWith, SETTINGS, userOf } from '../../support/rig.ts'
import { until } from '../../support/until.ts'

const workDir = mkdtempSync(join(tmpdir(), 'slipway-fixture-'))
const file = join(workDir, 'store.db')
const store = await openStore({ dialect: 'sqlite', file }, Buffer.alloc(32, 'fixture'))
const cloud = new Cloud({ hasIdempotencyTokens: false, visibilityDelayMs: 0 }, Date.now)
const simulated = cloudPlugin(cloud, async (_request, effect) => effect())
const plugins = pluginsWith({ core: coreWithoutSsh, simulated }, workDir)
const [queue, log] = [inProcessQueue(clock), pino({ level: 'silent' })]
const engine = createEngine({ store, queue, plugins, clock, random, log, settings: { ...SETTINGS, workDir } })
const worker = new Worker(engine)
await worker.start()

await ensureAdmin(engine, 'correct horse')
const owned = { tenant: DEFAULT_TENANT, visibility: 'tenant', createdBy: 'admin', createdAt: 1, updatedAt: 1 } as const
await store.transaction((tx) =>
  secrets.put(tx, { ...owned, key: 'word', sealed: store.vault.seal('open sesame'), hidden: 0 }, false),
)
const word = { type: 'slipway.nodes.Value', properties: { value: { get_secret: 'word' } } }
const deployment = await userOf(engine).deploy({ node_templates: { ...EVERY_TYPE.node_templates, word } })
await deployment.run('install')
const parent = (await deployment.ledger()).find(({ kind }) => kind === 'pool').key
const order = { kind: 'machine', name: 'workers-a', parent, spec: { type: 'small', zone: 'a' } } as const
await requestResource(engine, await deployment.record(), order)
await until(async () => (await deployment.ledger()).every(({ phase }) => phase === 'ready'))

await worker.stop()
await queue.close()
await store.close()
writeFileSync(process.argv[2], gzipSync(readFileSync(file)))
