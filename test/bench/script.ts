// What a shell operation costs beyond starting its script, and what a call of ctx costs.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { link } from '../simulation/blueprint.ts'
import { openHome } from '../support/cli.ts'
import { blueprintText } from '../support/rig.ts'
import { lifecycle } from '../support/scripts.ts'
import { inTurns, scoped, secondsOf } from './measure.ts'
import { atMost, figure, report } from './report.ts'

const OPERATIONS = 200
const CALLS = 200

const rows = await scoped(async (scope) => {
  const home = openHome(scope)
  await home.service('serve')
  function blueprint(name: string, script: string, length: number) {
    const folder = join(home.folder, name)
    const nodeAt = (at: number) =>
      lifecycle({ create: 'create.sh' }, { relationships: at > 0 ? [link('depends_on', `n${at - 1}`)] : [] })
    mkdirSync(folder)
    writeFileSync(join(folder, 'create.sh'), `#!/bin/bash\n${script}`, { mode: 0o755 })
    const nodes = Array.from({ length }, (_, at) => [`n${at}`, nodeAt(at)])
    writeFileSync(join(folder, 'blueprint.yaml'), blueprintText({ node_templates: Object.fromEntries(nodes) }))
    return folder
  }
  let installs = 0
  /** From the execution's start to its end, by the manager's clock. */
  const installing = (folder: string, count: number) => async () => {
    const { execution } = await home.json('install', folder, '-b', `run${++installs}`)
    return (Date.parse(execution.ended_at) - Date.parse(execution.started_at)) / count
  }
  const spawning =
    (count: number, program: string, ...args: string[]) =>
    async () => {
      const seconds = await secondsOf(async () => {
        for (let run = 0; run < count; run++) await once(spawn(program, args), 'close')
      })
      return (seconds * 1000) / count
    }

  const chain = blueprint('chain', '', OPERATIONS)
  const calls = blueprint('calls', `set -e\nfor _ in {1..${CALLS}}; do ctx node id >/dev/null; done`, 1)
  const [operation, bare] = await inTurns(
    5,
    installing(chain, OPERATIONS),
    spawning(OPERATIONS, join(chain, 'create.sh')),
  )
  const [call, node] = await inTurns(5, installing(calls, CALLS), spawning(20, process.execPath, '-e', '0'))
  return [
    figure(`One of ${OPERATIONS} empty shell operations in a chain`, operation, 'ms'),
    atMost('The same, beyond a bare spawn of its script', operation - bare, 'ms', 15),
    figure('A call of ctx', call, 'ms'),
    atMost('The same, against node -e 0', call / node, 'times', 0.2),
  ]
})

report(rows)
