// How quickly the command line starts, and how the manager answers: when full, under load, and during large uploads.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { Agent, get } from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'better-sqlite3'
import { HELLO, MAIN, openHome } from '../support/cli.ts'
import { cpuSecondsOf, memoryOf } from '../support/processes.ts'
import { inTurns, type Scope, scoped, secondsOf } from './measure.ts'
import { atLeast, atMost, figure, report } from './report.ts'
import { blueprintOf } from './shapes.ts'

const agent = new Agent({ keepAlive: true })

const millisecondsOf = async (work: () => unknown) => (await secondsOf(work)) * 1000

function read({ url, token }, path: string): Promise<void> {
  return new Promise((resolve, reject) =>
    get(`${url}/api/v3.1/${path}`, { agent, headers: { 'authentication-token': token } }, (reply) =>
      reply.statusCode === 200 ? reply.resume().on('end', resolve) : reject(new Error(`${path}: ${reply.statusCode}`)),
    ).on('error', reject),
  )
}

async function startUp() {
  const run =
    (...args: string[]) =>
    () =>
      millisecondsOf(() => spawnSync(process.execPath, args))
  const [bare, help] = await inTurns(21, run('-e', '0'), run(MAIN, '--help'))
  return [figure('slipway --help', help, 'ms'), atMost('slipway --help, against node -e 0', help / bare, 'times', 2.5)]
}

/** A manager whose one real deployment and one real event are copied until it has so many. */
async function filled(scope: Scope, deployments: number, events: number) {
  const home = openHome(scope)
  const { id } = (await home.json('install', HELLO)).execution
  await home.slipway('stop')
  const store = new Database(join(home.home, 'slipway.db'))
  const copies = (count: number) =>
    `with recursive copy(n) as (select 1 union all select n + 1 from copy where n < ${count})`
  store.exec(`begin;
    ${copies(deployments - 1)} insert into deployments select uid || n, tenant, id || n, display_name, blueprint, host,
      ledger_revision, visibility, created_by, created_at + n, updated_at from deployments, copy;
    ${copies(deployments - 1)} insert into deployment_plans select deployment || n, outline, plan from deployment_plans, copy;
    delete from events where sequence > 0;
    ${copies(events - 1)} insert into events select execution, n, at + n, type, level, message, node_id, instance_id,
      target_id, operation from events, copy;
    commit`)
  store.close()
  await home.service('serve')
  const password = readFileSync(join(home.home, 'admin-password'), 'utf8').trim()
  return { ...home.manager(), password, deployments, events, execution: id }
}

async function pages(small, large) {
  const paths = {
    events: (manager, offset) =>
      `events?execution_id=${manager.execution}&type=cloudify_event&type=cloudify_log&_sort=reported_timestamp&_size=100&_offset=${offset}`,
    deployments: (_manager, offset) => `deployments?_sort=created_at&_size=100&_offset=${offset}`,
  }
  const rows = []
  for (const [kind, path] of Object.entries(paths)) {
    const page = (manager, offset) => () => millisecondsOf(() => read(manager, path(manager, offset)))
    const [few, first, last] = await inTurns(150, page(small, 0), page(large, 0), page(large, large[kind] - 100))
    rows.push(
      figure(`a page of ${kind}, of 100`, few, 'ms'),
      atMost(`the first page of ${large[kind]} ${kind}, against that`, first / few, 'times', 2),
      atMost(`the last page of ${large[kind]} ${kind}, against that`, last / few, 'times', 2),
    )
  }
  return [
    ...rows,
    figure(
      'a page of all 1000000 events, by no execution',
      await millisecondsOf(() => read(large, 'events?_size=100')),
      'ms',
    ),
  ]
}

/** Replies on 32 connections, for each second of the server's CPU: by the clock, a slow client would flatter the ratio. */
async function rate({ url, pid }, path: string, header: string): Promise<number> {
  const before = cpuSecondsOf(pid)
  const request = Buffer.from(`GET ${path} HTTP/1.1\r\nHost: bench\r\n${header}\r\n\r\n`)
  let replies = 0
  const sockets = Array.from({ length: 32 }, () => {
    const socket = connect(Number(new URL(url).port), '127.0.0.1', () => socket.write(request))
    return socket.on('data', (reply) => {
      if (reply.toString('latin1', 0, 12) !== 'HTTP/1.1 200') throw new Error(reply.toString())
      replies++
      socket.write(request)
    })
  })
  await sleep(1000)
  for (const socket of sockets) socket.destroy()
  return replies / (cpuSecondsOf(pid) - before)
}

async function reads(scope: Scope, manager) {
  const { token, password, execution } = manager
  const script = `const app = (await import('fastify')).default()
    app.get('/', async () => ({ hello: 'world' }))
    console.log(await app.listen({ host: '127.0.0.1', port: 0 }))`
  const bare = spawn(process.execPath, ['--input-type=module', '-e', script], { stdio: ['ignore', 'pipe', 'inherit'] })
  scope.teardown(() => bare.kill())
  const bareUrl = String(await once(bare.stdout, 'data')).trim()
  const [byToken, byPassword] = [`Authentication-Token: ${token}`, `Authorization: Basic ${btoa(`admin:${password}`)}`]
  const targets = {
    'a bare Fastify route': [{ url: bareUrl, pid: bare.pid }, '/', byToken],
    'an execution, by token': [manager, `/api/v3.1/executions/${execution}`, byToken],
    'an execution, by password': [manager, `/api/v3.1/executions/${execution}`, byPassword],
    'a blueprint, by token': [manager, '/api/v3.1/blueprints/hello', byToken],
  }
  const [base, ...ours] = await inTurns(5, ...Object.values(targets).map((target) => () => rate(...target)))
  const [baseName, ...names] = Object.keys(targets)
  return [
    figure(`reads of ${baseName}`, base, 'a CPU second'),
    ...ours.map((one, at) => atLeast(`reads of ${names[at]}, against that`, one / base, 'times', 0.25)),
  ]
}

async function uploads(scope: Scope) {
  const home = openHome(scope)
  await home.slipway('install', HELLO)
  const manager = home.manager()

  async function slowestReadDuring(...args: string[]) {
    let isDone = false
    const uploading = home.slipway('blueprints', 'upload', ...args).finally(() => (isDone = true))
    let slowest = 0
    for (; !isDone; await sleep(5))
      slowest = Math.max(slowest, await millisecondsOf(() => read(manager, 'blueprints/hello')))
    await uploading
    return slowest
  }

  const folder = join(home.folder, 'package')
  mkdirSync(folder)
  writeFileSync(join(folder, 'blueprint.yaml'), blueprintOf('wide', 1))
  for (let written = 0; written < 64; written++) appendFileSync(join(folder, 'noise'), randomBytes(2 ** 24))
  execFileSync('tar', ['-cf', 'gigabyte.tar', '--remove-files', 'package'], { cwd: home.folder })
  const before = memoryOf(manager.pid)
  const whileStreaming = await slowestReadDuring('gigabyte.tar')
  const added = memoryOf(manager.pid, 'VmHWM') - before

  mkdirSync(folder)
  writeFileSync(join(folder, 'blueprint.yaml'), blueprintOf('layered', 10_000))
  return [
    atMost('memory that a 1 GB upload adds', added, 'MB', 100),
    figure('the slowest read during a 1 GB upload', whileStreaming, 'ms'),
    atMost('the slowest read while 10,000 nodes are parsed', await slowestReadDuring('package'), 'ms', 200),
  ]
}

await scoped(async (scope) => {
  scope.teardown(() => agent.destroy())
  const rows = await startUp()
  const [small, large] = [await filled(scope, 100, 100), await filled(scope, 10_000, 1_000_000)]
  report([...rows, ...(await pages(small, large)), ...(await reads(scope, large)), ...(await uploads(scope))])
})
