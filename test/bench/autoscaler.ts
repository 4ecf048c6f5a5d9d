// How soon machines are ordered, how well pods are packed, and what the provider uses in a large cluster.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { PROVIDER_NODE_FLAGS } from '../../services/cli/invocation.ts'
import { followPlan } from '../e2e/provider/judge.ts'
import { World } from '../e2e/provider/world.ts'
import { Scene } from '../services/provider/fixtures.ts'
import { startControlPlane } from '../support/control-plane.ts'
import { MemoryLedger } from '../support/memory-ledger.ts'
import { cpuSecondsOf, memoryOf } from '../support/processes.ts'
import { applications, asking, catalogue, costOf, dice } from '../support/workloads.ts'
import { heartbeat, NODES, populate } from './autoscaler/fleet.ts'
import { openStage, podOf, type Stage } from './autoscaler/stage.ts'
import { median, scoped } from './measure.ts'
import { atMost, figure, report } from './report.ts'

const SEEDS = [1, 2, 3, 4, 5]
const WORKLOADS = 20
const LONE_PODS = 200
const BURST = { pods: 1000, shapes: 20, ruled: false }
const BURST_MS = 2200
const IDLE_MS = 120_000
/** As a kubelet does when nothing has changed. */
const STATUS_EVERY_MS = 300_000

const OFFERINGS = catalogue(400, dice(1))

function packing() {
  const script = fileURLToPath(new URL('autoscaler/packing.js', import.meta.url))
  const runs = (kind: string) =>
    SEEDS.map((seed) =>
      JSON.parse(
        execFileSync(process.execPath, [...PROVIDER_NODE_FLAGS, script, `${seed}`, kind], { encoding: 'utf8' }),
      ),
    )
  const [ruled, free] = [
    runs('ruled').map(({ cpuSeconds }) => cpuSeconds),
    runs('free').map(({ excess }) => excess * 100),
  ]
  return [
    atMost('20,000 pods with rules: median', median(ruled), 's of CPU', 1),
    atMost('20,000 pods with rules: worst', Math.max(...ruled), 's of CPU', 1),
    atMost('20,000 pods without: worst cost above the bound', Math.max(...free), '%', 8),
  ]
}

/** Each pod fits on no node, and has a host port, so that it fits on no machine on its way either. */
async function lonePods({ createPods, markUnschedulable, requests }: Stage, title: string) {
  const containers = [asking({ cpu: '3' }, { ports: [{ containerPort: 80, hostPort: 80 }] })]
  const { between } = dice(1)
  const waits = []
  for (let index = 0; index < LONE_PODS; index++) {
    await createPods([podOf(`lone-${index}`, 'lone', { containers })])
    await sleep(between(100, 300))
    const start = performance.now()
    await Promise.all([
      once(requests, 'create machine').then(() => waits.push(performance.now() - start)),
      markUnschedulable(`lone-${index}`),
    ])
  }
  const p99 = waits.toSorted((a, b) => a - b)[Math.ceil(LONE_PODS * 0.99) - 1]
  return [
    atMost(`lone pod, ${title}: median`, median(waits), 'ms', 250),
    atMost(`lone pod, ${title}: 99th percentile`, p99, 'ms', 1000),
  ]
}

/** One application after another, which is the order that suits a packer least. */
async function burst(stage: Stage, seed: number) {
  const apps = applications(BURST, dice(seed))
  const pods = apps.flatMap(({ app, count, spec }) =>
    Array.from({ length: count }, (_, index) => podOf([app, index].join('-'), app, spec)),
  )
  await stage.createPods(pods)
  await stage.startProvider()
  let lastOrder
  stage.requests.on('create machine', () => (lastOrder = performance.now()))

  const start = performance.now()
  const marks = []
  for (const [index, { metadata }] of pods.entries()) {
    await marks.at(-16)
    const early = start + (index * BURST_MS) / pods.length - performance.now()
    if (early > 1) await sleep(early)
    marks.push(stage.markUnschedulable(metadata.name))
  }
  const lastPod = performance.now()
  await Promise.all(marks)
  await sleep(8000)

  const bought = (await stage.deployment.ledger()).filter(({ spec }) => spec.purpose).map(({ spec }) => spec)
  const seats = bought.flatMap(({ purpose }) => Object.values(purpose.seats)).reduce((sum, count) => sum + count)
  if (seats > pods.length) throw new Error(`Machines were bought for ${Number(seats)} pods.`)
  const oneBatch = new Scene({ offerings: OFFERINGS, max: 5000 })
  for (const { app, count, spec } of apps) oneBatch.pods(app, count, spec)
  const cost = bought.reduce((sum, { pricePerHour }) => sum + pricePerHour, 0)
  return {
    arrivalMs: lastPod - start,
    lagMs: lastOrder - lastPod,
    excess: (cost / costOf(oneBatch.plan().purchases) - 1) * 100,
  }
}

async function bursts() {
  const runs = []
  for (const seed of SEEDS) runs.push(await scoped(async (scope) => burst(await openStage(scope, OFFERINGS), seed)))
  const worst = (field: string) => Math.max(...runs.map((run) => run[field]))
  return [
    figure('burst: median time to arrive', median(runs.map(({ arrivalMs }) => arrivalMs)), 'ms'),
    atMost('burst: last pod to last order, worst', worst('lagMs'), 'ms', 1000),
    atMost('burst: worst cost above one batch', worst('excess'), '%', 5),
  ]
}

async function small(stage: Stage) {
  await stage.startProvider()
  return lonePods(stage, 'no nodes')
}

async function large(stage: Stage) {
  await populate(stage, OFFERINGS)
  const calls = []
  stage.requests.on('any', (request) => calls.push(request))
  const provider = await stage.startProvider()
  await sleep(15_000)

  const [before, start] = [cpuSecondsOf(provider), performance.now()]
  for (let node = 0; performance.now() - start < IDLE_MS; node++) {
    await Promise.all([
      stage.plane.call('PATCH', `/api/v1/nodes/node-${node}/status`, { status: heartbeat() }),
      sleep(STATUS_EVERY_MS / NODES),
    ])
  }
  const idle = [
    atMost(
      '1,000 nodes, idle: processor',
      ((cpuSecondsOf(provider) - before) / (performance.now() - start)) * 100_000,
      '% of a core',
      2,
    ),
    figure('1,000 nodes, start and idle: cloud calls', calls.length, 'calls'),
    atMost(
      '1,000 nodes, start and idle: calls about one machine',
      calls.filter((call) => /^(find|change) machine/.test(call)).length,
      'calls',
      0,
    ),
  ]
  return [
    ...(await lonePods(stage, '1,000 nodes')),
    ...idle,
    atMost('1,000 nodes: peak memory', memoryOf(provider, 'VmHWM'), 'MB', 250),
  ]
}

/** The scheduler is free to place pods otherwise than planned, which can take more machines. */
async function scheduler() {
  const plane = await startControlPlane()
  const runs = []
  try {
    for (let seed = 1; seed <= WORKLOADS; seed++) {
      const world = new World(plane, new MemoryLedger())
      await world.open()
      runs.push(await followPlan(world, seed).finally(() => world.close()))
    }
  } finally {
    await plane.stop()
  }
  const total = (field: string) => runs.reduce((sum, run) => sum + run[field], 0)
  return [
    figure(
      'free scheduler: workloads that needed no more',
      runs.filter(({ planned, bought }) => planned === bought).length,
      `of ${WORKLOADS}`,
    ),
    figure('free scheduler: cost above the first plans', (total('bought') / total('planned') - 1) * 100, '%'),
    atMost('free scheduler: pods left unbound', total('unbound'), 'pods', 0),
  ]
}

const onStage = (work) => () => scoped(async (scope) => work(await openStage(scope, OFFERINGS)))
const PARTS = { packing, small: onStage(small), bursts, large: onStage(large), scheduler }

const asked = Object.keys(PARTS).filter((part) => process.argv.includes(part))
const rows = []
for (const part of asked.length > 0 ? asked : Object.keys(PARTS)) rows.push(...(await PARTS[part]()))
report(rows)
