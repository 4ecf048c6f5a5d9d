// Two clusters churn for 20 minutes. One has its processes killed, and the other shows how they age. SEED and MINUTES vary it.
import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { cloudOf, clusterIn } from '../e2e/clusters.ts'
import { tracesOf } from '../e2e/local/lab.ts'
import { type Home, openHome } from '../support/cli.ts'
import { memoryOf, providersOf } from '../support/processes.ts'
import { dice } from '../support/workloads.ts'
import { median, type Scope, scoped } from './measure.ts'
import { atMost, figure, report } from './report.ts'
import { disagreementsAtRest } from './soak/books.ts'
import { churn } from './soak/churn.ts'
import { killAtRandom } from './soak/kills.ts'

const SEED = Number(process.env.SEED ?? 1)
const MINUTES = Number(process.env.MINUTES ?? 20)
const SAMPLE_MS = 2000

async function openCluster(scope: Scope, id: string) {
  const home = openHome(scope)
  const kube = clusterIn(home, id)
  scope.teardown(() => home.attempt(['uninstall', id, '-p', 'delete_volumes=true']))
  await kube.install({ inputs: ['scale_down_after=15s', 'max_workers=6'] })
  const { stateDir } = cloudOf(home)
  const made = new Set<string>()
  const timer = setInterval(() => readdirSync(stateDir).forEach((name) => made.add(name)), 250)
  scope.teardown(() => clearInterval(timer))
  return { id, home, kube, stateDir, made }
}

/** Compares the last quarter of the time with the second. The first is for caches and the compiler to settle. */
async function age(home: Home, isOver: () => boolean) {
  const { pid } = home.manager()
  const pids = { manager: pid, provider: providersOf(pid)[0] }
  const samples = []
  for (; !isOver(); await sleep(SAMPLE_MS)) {
    samples.push(
      Object.values(pids).map((one) => ({ memory: memoryOf(one), files: readdirSync(`/proc/${one}/fd`).length })),
    )
  }
  const quarter = (which: number) => samples.slice((which * samples.length) / 4, ((which + 1) * samples.length) / 4)
  return Object.keys(pids).flatMap((name, at) => {
    const medians = (what: string) => [1, 3].map((which) => median(quarter(which).map((sample) => sample[at][what])))
    const [[memoryBefore, memory], [filesBefore, files]] = [medians('memory'), medians('files')]
    return [
      figure(`the ${name}'s memory, second quarter`, memoryBefore, 'MB'),
      atMost(`the ${name}'s memory, last quarter`, memory, 'MB', memoryBefore * 1.05),
      figure(`the ${name}'s open files, second quarter`, filesBefore, 'files'),
      atMost(`the ${name}'s open files, last quarter`, files, 'files', filesBefore + 5),
    ]
  })
}

const rows = await scoped(async (scope) => {
  const clusters = [await openCluster(scope, 'stormy'), await openCluster(scope, 'steady')]
  const [stormy, steady] = clusters
  const end = Date.now() + MINUTES * 60_000
  const isOver = () => Date.now() > end
  const [kills, aging, ...outcomes] = await Promise.all([
    killAtRandom(stormy, dice(SEED), isOver),
    age(steady.home, isOver),
    ...clusters.map(({ kube }, at) => churn(kube, dice(SEED + 1 + at), isOver)),
  ])
  const faults = outcomes.flatMap((outcome) => outcome.faults)
  const disagreements = (await Promise.all(clusters.map(disagreementsAtRest))).flat()

  const traces = []
  for (const { id, home, stateDir, made } of clusters) {
    await home.slipway('uninstall', id, '-p', 'delete_volumes=true')
    traces.push(
      ...tracesOf(
        [...made].flatMap((name) => /(?<=-)\w{16}$/.exec(name) ?? []),
        stateDir,
      ),
    )
  }
  for (const line of [...faults, ...disagreements, ...traces]) console.error(line)

  const count = (kind: string) =>
    clusters.flatMap(({ made }) => [...made]).filter((name) => name.startsWith(kind)).length
  const apps = outcomes.reduce((sum, outcome) => sum + outcome.apps, 0)
  return [
    figure('applications, each a pod, a Service and a claim', apps, ''),
    figure('machines made', count('machine'), ''),
    ...Object.entries(kills).map(([victim, times]) => figure(`kills of the ${victim}`, times, '')),
    atMost('applications that stuck, or lost their record', faults.length, '', 0),
    atMost('disks beyond one for each claim', count('volume') - apps, '', 0),
    atMost('balancers beyond one for each Service', count('balancer') - apps, '', 0),
    atMost('disagreements of ledger, cluster and host', disagreements.length, '', 0),
    atMost('traces on the host after the uninstalls', traces.length, '', 0),
    ...aging,
  ]
})
report(rows)
process.exitCode = rows.some(({ met }) => met === false) ? 1 : 0
