import { readdirSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { processesOf } from '../../e2e/local/lab.ts'
import { isAlive, processes, providersOf } from '../../support/processes.ts'
import { until } from '../../support/until.ts'
import type { Dice } from '../../support/workloads.ts'

/** Sends SIGKILL to one of a cluster's processes every 5 to 30 seconds, and counts them by kind. */
export async function killAtRandom({ home, stateDir }, { between, pick }: Dice, isOver: () => boolean) {
  function onNodes(program: RegExp) {
    const machines = readdirSync(stateDir).flatMap((name) => /(?<=^machine-).*/.exec(name) ?? [])
    const inside = new Set(machines.flatMap(processesOf))
    return processes().flatMap(({ pid, args }) => (inside.has(pid) && program.test(args) ? [pid] : []))
  }
  const candidates = {
    manager: () => [home.manager().pid],
    provider: () => providersOf(home.manager().pid),
    agent: () => onNodes(/^\S*node .*agent/),
    kubelet: () => onNodes(/^\S*kubelet /),
  }
  const kills = { manager: 0, provider: 0, agent: 0, kubelet: 0 }
  for (await sleep(5000); !isOver(); await sleep(between(5000, 30_000))) {
    const victim = pick(Object.keys(candidates))
    const pid = pick(candidates[victim]())
    if (!pid || !isAlive(pid)) continue
    process.kill(pid, 'SIGKILL')
    kills[victim]++
    await until(() => !isAlive(pid))
    // The others have a supervisor.
    if (victim === 'manager') await home.slipway('status')
  }
  return kills
}
