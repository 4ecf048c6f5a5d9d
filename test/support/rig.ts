// An engine with no manager around it, and what a user would do with one.
import { randomBytes, randomUUID } from 'node:crypto'
import { createWriteStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { pino } from 'pino'
import { BUILT_IN_PLUGINS } from '../../plugins/index.ts'
import type { Plugin } from '../../plugins/sdk/index.ts'
import { uploadBlueprint } from '../../services/engine/blueprints.ts'
import { systemClock } from '../../services/engine/clock.ts'
import { createDeployment } from '../../services/engine/deployments.ts'
import { createEngine, type Engine, type Plugins } from '../../services/engine/engine.ts'
import { type Action, actOnExecution } from '../../services/engine/execution-actions.ts'
import { type ExecutionRequest, getExecution, startExecution } from '../../services/engine/executions.ts'
import { followExecution } from '../../services/engine/follow.ts'
import { inProcessQueue } from '../../services/engine/queue/in-process.ts'
import { redisQueue } from '../../services/engine/queue/redis.ts'
import { systemRandom } from '../../services/engine/random.ts'
import { Worker } from '../../services/engine/worker.ts'
import { packFolder } from '../../services/packages/index.ts'
import {
  DEFAULT_TENANT,
  deployments,
  instances,
  type Location,
  openStore,
  resources,
} from '../../services/store/index.ts'

export const CALLER = { tenant: DEFAULT_TENANT, user: 'admin' }
export const NEVER = new AbortController().signal
export const SETTINGS = {
  hostId: 'here',
  concurrency: 10,
  taskRetries: 3,
  graceMs: 10_000,
  importMap: {},
  fetchAllow: [],
}

/** Left empty, SQLite and the in-process queue. */
export type Backing = { databaseUrl?: string; redisUrl?: string; file?: string; masterKey?: Buffer }

export function pluginsWith(extra: Record<string, Plugin>, folder: string): Plugins {
  const cacheDir = process.env.SLIPWAY_CACHE ?? join(homedir(), '.cache/slipway')
  return {
    load: async (name) => extra[name] ?? (await BUILT_IN_PLUGINS.get(name)?.())?.plugin,
    host: (name, progress) => ({ stateDir: join(folder, name), cacheDir, progress }),
  }
}

export async function openRig(backing: Backing, plugins: Record<string, Plugin> = {}, settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-rig-'))
  const { databaseUrl, redisUrl, file = join(folder, 'store.db'), masterKey = randomBytes(32) } = backing
  const location: Location = databaseUrl ? { dialect: 'postgres', url: databaseUrl } : { dialect: 'sqlite', file }
  const store = await openStore(location, masterKey)
  const log = pino({ level: process.env.TEST_LOG ?? 'silent' })
  const running = new Set<() => Promise<void>>()

  /** One more process's worth of engine, on the same store. */
  function newEngine(own = {}): Engine {
    const all = { ...SETTINGS, workDir: folder, ...settings, ...own }
    const queue = redisUrl
      ? redisQueue({ url: redisUrl, managerId: store.managerId, ...all, log })
      : inProcessQueue(systemClock)
    running.add(() => queue.close())
    return createEngine({
      store,
      queue,
      plugins: pluginsWith(plugins, folder),
      clock: systemClock,
      random: systemRandom,
      log,
      settings: all,
    })
  }

  const workers = new Set<Worker>()
  async function startWorker(on: Engine) {
    const worker = new Worker(on)
    await worker.start()
    workers.add(worker)
    return () => (workers.delete(worker) ? worker.stop() : Promise.resolve())
  }

  const engine = newEngine()
  return {
    engine,
    folder,
    masterKey,
    newEngine,
    startWorker,
    stopWorker: await startWorker(engine),
    ...userOf(engine),
    async close() {
      await Promise.all([...workers].map((worker) => worker.stop()))
      await Promise.all([...running].map((close) => close()))
      await store.close()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

/** A blueprint is written as an object, since YAML reads JSON. */
export function blueprintText(blueprint: object): string {
  return JSON.stringify({
    tosca_definitions_version: 'cloudify_dsl_1_5',
    imports: ['slipway/types.yaml'],
    ...blueprint,
  })
}

export function userOf(engine: Engine) {
  async function uploadFolder(folder: string, mainFile?: string): Promise<string> {
    const id = randomUUID()
    const file = join(engine.settings.workDir, `${id}.tar.gz`)
    await pipeline(packFolder(folder), createWriteStream(file))
    await uploadBlueprint(engine, CALLER, { id, file, mainFile, visibility: 'tenant', signal: NEVER })
    return id
  }

  function upload(blueprint: object, files: Record<string, string> = {}): Promise<string> {
    const folder = mkdtempSync(join(engine.settings.workDir, 'blueprint-'))
    for (const [name, text] of Object.entries({ 'blueprint.yaml': blueprintText(blueprint), ...files })) {
      mkdirSync(dirname(join(folder, name)), { recursive: true })
      writeFileSync(join(folder, name), text)
    }
    return uploadFolder(folder)
  }

  async function create(blueprintId: string, inputs = {}) {
    const id = randomUUID()
    return deployed(engine, await createDeployment(engine, CALLER, { id, blueprintId, inputs, visibility: 'tenant' }))
  }

  const deploy = async (blueprint: object, { inputs = {}, files = {} } = {}) =>
    create(await upload(blueprint, files), inputs)
  return { uploadFolder, upload, create, deploy }
}

export function deployed(engine: Engine, { id, uid }: { id: string; uid: string }) {
  const { sql } = engine.store
  const record = () => deployments.findByUid(sql, uid)

  async function start(workflow: string, parameters = {}, options: Partial<ExecutionRequest> = {}) {
    const execution = await startExecution(engine, 'admin', await record(), { workflow, parameters, ...options })
    return {
      id: execution.id,
      status: async () => (await getExecution(engine, DEFAULT_TENANT, execution.id)).status,
      act: (action: Action) => actOnExecution(engine, execution, action),
      async ended() {
        const events = []
        for await (const progress of followExecution(engine, execution.id, 0, NEVER)) {
          if ('events' in progress) events.push(...progress.events)
          if ('ended' in progress) return { ...progress.ended, events }
        }
      },
    }
  }

  const attempt = async (...request: Parameters<typeof start>) => (await start(...request)).ended()
  const all = () => instances.ofDeployment(sql, uid)
  return {
    id,
    uid,
    record,
    start,
    attempt,
    /** Throws unless it succeeds. */
    async run(...request: Parameters<typeof start>) {
      const execution = await attempt(...request)
      if (execution.status !== 'terminated') throw new Error(`${request[0]} ${execution.status}: ${execution.error}`)
      return execution
    },
    instances: all,
    instance: async (node: string) => (await all()).find(({ nodeId }) => nodeId === node),
    states: async () => Object.fromEntries((await all()).map(({ nodeId, state }) => [nodeId, state])),
    ledger: () => resources.listLive(sql, { deployment: uid }),
  }
}
