// node suite.js [--slow] [PATH...]: runs test files, each in a network namespace of its own with no route out.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { text } from 'node:stream/consumers'
import { parseArgs } from 'node:util'

const { values, positionals } = parseArgs({ options: { slow: { type: 'boolean' } }, allowPositionals: true })

const GROUPS = [
  { name: 'Unit tests', folders: ['services', 'plugins', 'deploy', 'docs'], jobs: availableParallelism() },
  {
    name: 'Simulation and end-to-end tests',
    folders: ['e2e', 'simulation'],
    // They spend most of their time waiting for Kubernetes.
    jobs: Math.min(availableParallelism() + 1, 4),
  },
  ...(values.slow ? [{ name: 'Slow tests', folders: ['slow'], jobs: 1 }] : []),
]

const totals = { passed: 0, failed: 0 }
const secondsSince = (start: number) => `${((performance.now() - start) / 1000).toFixed(1)} s`

function filesOf(folder: string): string[] {
  return readdirSync(`dist/test/${folder}`, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.test.js'))
    .map((name) => `test/${folder}/${name.replace(/js$/, 'ts')}`)
    .filter((file) => positionals.length === 0 || positionals.some((path) => file.startsWith(path)))
    .sort()
}

async function runFile(file: string) {
  const start = performance.now()
  const child = spawn('test/offline', ['node', '--enable-source-maps', `dist/${file.replace(/ts$/, 'js')}`], {
    env: { ...process.env, TAP_TIMEOUT: '600' },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const [[status], output, errors] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)])
  const summary = /^# \{ total.*/m.exec(output)?.[0] ?? ''
  const count = (outcome: string) => Number(new RegExp(`${outcome}: (\\d+)`).exec(summary)?.[1] ?? 0)
  // A file that crashes, or asserts nothing, has failed.
  const failed = count('fail') || (status === 0 && count('total') > 0 ? 0 : 1)
  totals.passed += count('pass')
  totals.failed += failed
  console.log(`${failed ? 'FAIL' : 'ok  '} ${file} (${count('pass')} passed, ${secondsSince(start)})`)
  if (failed) console.log(output + errors)
  else for (const [skip] of output.matchAll(/\S.*# SKIP.*/g)) console.log(`     ${skip}`)
}

for (const { name, folders, jobs } of GROUPS) {
  const start = performance.now()
  const waiting = folders.flatMap(filesOf)
  if (waiting.length === 0) continue
  console.log(`\n${name}`)
  const lane = async () => {
    while (waiting.length > 0) await runFile(waiting.shift())
  }
  await Promise.all(Array.from({ length: jobs }, lane))
  console.log(`${name} took ${secondsSince(start)}`)
}

console.log(`\n${totals.passed} passed, ${totals.failed} failed`)
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0
