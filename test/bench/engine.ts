// `slipway install` beside OpenTofu's `apply`, and one worker beside four. docs/performance.md gives the method.
import { randomBytes } from 'node:crypto'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Connection, createClient } from '../../services/client/index.ts'
import { nodeTransport } from '../../services/client/node-transport.ts'
import { type Home, openHome } from '../support/cli.ts'
import { startPostgres, startRedis } from '../support/databases.ts'
import { memoryOf } from '../support/processes.ts'
import { until } from '../support/until.ts'
import { inTurns, type Scope, scoped, secondsOf } from './measure.ts'
import { atLeast, atMost, figure, type Row, report } from './report.ts'
import { configurationOf, SHAPES, type Shape, valuesOf } from './shapes.ts'

/** How many times OpenTofu's speed is the target. It is not run where there is none: it would take many minutes. */
const TARGETS = { wide: { 1000: 3, 10000: 10 }, layered: { 1000: 3 }, chain: { 1000: 10 } }
const DEPLOYMENTS = 200
const CONCURRENCY = 10
const WAIT_SECONDS = 2

function folderWith(home: Home, file: string, text: string): string {
  const folder = mkdtempSync(join(home.folder, 'bench-'))
  writeFileSync(join(folder, file), text)
  return folder
}

function expect(output: string, pattern: RegExp, count: number) {
  const found = output.match(pattern)?.length ?? 0
  if (found !== count) throw new Error(`Expected ${pattern} ${count} times, and found it ${found} times.`)
}

/** The manager has never seen the blueprint, so nothing comes from a cache. */
async function install(home: Home, shape: Shape, size: number): Promise<number> {
  const text = `${valuesOf(shape, size)}description: ${randomBytes(8).toString('hex')}\n`
  const folder = folderWith(home, 'blueprint.yaml', text)
  let output: string
  const seconds = await secondsOf(async () => (output = await home.slipway('install', folder)))
  expect(output, /Task succeeded/g, size)
  return seconds
}

async function apply(home: Home, shape: Shape, size: number): Promise<number> {
  const folder = folderWith(home, 'main.tf', configurationOf(shape, size))
  const tofu = (...args: string[]) => home.run('tofu', [`-chdir=${folder}`, ...args, '-input=false', '-no-color'])
  await tofu('init')
  let output: string
  const seconds = await secondsOf(async () => (output = await tofu('apply', '-auto-approve')))
  expect(output, /Creation complete/g, size)
  return seconds
}

async function besideOpenTofu(scope: Scope, shape: Shape): Promise<Row[]> {
  const home = openHome(scope)
  const { child } = await home.service('serve')
  const rows: Row[] = []
  const times: number[] = []
  for (const size of [1000, 10_000]) {
    const name = `${shape}, ${size.toLocaleString('en')} nodes`
    const target = TARGETS[shape][size]
    const takes = [() => install(home, shape, size), ...(target ? [() => apply(home, shape, size)] : [])]
    const [ours, theirs] = await inTurns(3, ...takes)
    times.push(ours)
    rows.push(figure(`${name}: slipway install`, ours, 's'))
    if (target)
      rows.push(figure(`${name}: tofu apply`, theirs, 's'), atLeast(`${name}: faster`, theirs / ours, 'times', target))
  }
  return [
    ...rows,
    atMost(`${shape}, 10,000 nodes over 1,000`, times[1] / times[0], 'times', 12),
    atMost(`${shape}, the manager's peak memory`, memoryOf(child.pid, 'VmHWM'), 'MB', 400),
  ]
}

const WAITING = `tosca_definitions_version: cloudify_dsl_1_3
imports: [slipway/types.yaml]
node_templates:
  waiting:
    type: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: |
          #!/bin/sh
          sleep ${WAIT_SECONDS}
`

/** From the first request to start an install until the last one has ended. The manager is one of the workers. */
async function installWaiting(scope: Scope, workers: number): Promise<number> {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
  scope.teardown(() => Promise.all([postgres.stop(), redis.stop()]))
  const settings = {
    SLIPWAY_DATABASE_URL: await postgres.newDatabase(),
    SLIPWAY_REDIS_URL: redis.url,
    SLIPWAY_SECRET_KEY: randomBytes(32).toString('base64'),
    SLIPWAY_CONCURRENCY: String(CONCURRENCY),
  }
  const home = openHome(scope, settings)
  await home.service('serve')
  for (let started = 1; started < workers; started++) await openHome(scope, settings).service('worker')
  await home.slipway('blueprints', 'upload', folderWith(home, 'blueprint.yaml', WAITING), '-b', 'waiting')

  const { url, token } = home.manager()
  const { deployments, executions } = createClient(new Connection({ url, credentials: { token } }, nodeTransport()))
  const ids = Array.from({ length: DEPLOYMENTS }, (_, index) => `waiting-${index}`)
  for (const id of ids) await deployments.create(id, { blueprint_id: 'waiting' })
  const ended = { workflow_id: 'install', status: 'terminated', _include: 'id', _size: 1 }
  const completed = async () => (await executions.list(ended)).metadata.pagination.total
  return secondsOf(async () => {
    for (const id of ids) await executions.start({ deployment_id: id, workflow_id: 'install' })
    await until(async () => (await completed()) === DEPLOYMENTS, { everyMs: 100 })
  })
}

const rows: Row[] = []
for (const shape of SHAPES) rows.push(...(await scoped((scope) => besideOpenTofu(scope, shape))))
const one = await scoped((scope) => installWaiting(scope, 1))
const four = await scoped((scope) => installWaiting(scope, 4))
report([
  ...rows,
  figure(`${DEPLOYMENTS} waiting deployments, one worker`, one, 's'),
  figure(`${DEPLOYMENTS} waiting deployments, four workers`, four, 's'),
  atLeast('four workers: sooner', one / four, 'times', 3),
])
