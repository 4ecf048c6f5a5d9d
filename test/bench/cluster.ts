// How long a cluster takes, and what its manager and provider hold when idle. docs/performance.md gives the method.
import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { inCheckout, openHome } from '../support/cli.ts'
import { memoryOf, providersOf } from '../support/processes.ts'
import { inTurns, type Scope, scoped, secondsOf } from './measure.ts'
import { atMost, figure, report } from './report.ts'

const IDLE_MS = 20_000

/** A script that starts a bare control plane and a kubelet, and the folder that it was built in. */
const { TEST_BED, LAB } = process.env
const hasTestBed = TEST_BED && existsSync(TEST_BED)

const idleMegabytes: number[] = []

/** From a new home with no manager. The command returns once the first worker is Ready. */
async function install(scope: Scope): Promise<number> {
  const home = openHome(scope)
  scope.teardown(() => home.slipway('uninstall', 'kube'))
  const seconds = await secondsOf(() =>
    home.slipway('install', inCheckout('kubernetes.tar.gz'), '-n', 'local.yaml', '-b', 'kube'),
  )
  await sleep(IDLE_MS)
  const { pid } = home.manager()
  const [provider] = providersOf(pid)
  idleMegabytes.push(memoryOf(pid) + memoryOf(provider))
  return seconds
}

function startByHand(scope: Scope): Promise<number> {
  const home = openHome(scope, { LAB })
  const bed = (...args: string[]) => home.run('bash', [TEST_BED, ...args])
  scope.teardown(() => bed('down'))
  return secondsOf(() => bed('up').then(() => bed('add', '11')))
}

if (!hasTestBed) console.error(`There is no test bed at ${TEST_BED}, so nothing is compared. TEST_BED names it.`)
const [ours, bare] = await inTurns(3, () => scoped(install), ...(hasTestBed ? [() => scoped(startByHand)] : []))
report([
  figure('install, to the first Ready worker', ours, 's'),
  ...(hasTestBed
    ? [
        figure('a bare control plane and one kubelet', bare, 's'),
        atMost('install, against that', ours / bare, 'times', 2),
      ]
    : []),
  atMost('manager and provider, idle', Math.max(...idleMegabytes), 'MB', 300),
])
