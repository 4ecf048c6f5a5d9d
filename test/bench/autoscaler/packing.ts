// The planner by itself: node packing.js SEED ruled|free. Each run is a process of its own, so that none is warmed up.
import { Scene } from '../../services/provider/fixtures.ts'
import { applications, asking, catalogue, costOf, dice, lowerBound } from '../../support/workloads.ts'

const DAEMON = { cpu: 150, memory: 200 * 2 ** 20, pods: 1 }

const [seed, kind] = process.argv.slice(2)
const random = dice(Number(seed))
const offerings = catalogue(400, random)
const scene = new Scene({ offerings, max: 10_000 })
scene.daemonSet('logs', { containers: [asking({ cpu: `${DAEMON.cpu}m`, memory: `${DAEMON.memory}` })] })
for (const { app, count, spec } of applications({ pods: 20_000, shapes: 200, ruled: kind === 'ruled' }, random)) {
  scene.pods(app, count, spec)
}

const before = process.cpuUsage()
const { purchases, unhelped } = scene.plan()
const { user, system } = process.cpuUsage(before)

const placed = purchases.flatMap(({ pods }) => pods)
if (unhelped.length > 0 || new Set(placed).size !== 20_000) throw new Error(`Only ${placed.length} pods were placed.`)
const excess = costOf(purchases) / lowerBound(offerings, placed, DAEMON) - 1
console.log(JSON.stringify({ cpuSeconds: (user + system) / 1e6, excess, machines: purchases.length }))
