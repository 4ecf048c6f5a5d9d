// What blueprints and packages cost a manager. docs/performance.md gives the method and the figures.
import { randomBytes } from 'node:crypto'
import { createWriteStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { unpack } from '../../services/packages/index.ts'
import { TAR_END, tar, tarHeader } from '../support/archives.ts'
import { type Home, openHome } from '../support/cli.ts'
import { HOSTILE_ARCHIVES } from '../support/hostile-archives.ts'
import { HOSTILE_BLUEPRINTS, submit } from '../support/hostile-blueprints.ts'
import { cpuSecondsOf, memoryOf } from '../support/processes.ts'
import { median, scoped } from './measure.ts'
import { atLeast, atMost, figure, type Row, report } from './report.ts'
import { blueprintOf, SHAPES, type Shape } from './shapes.ts'

/** Seconds of CPU that cloudify-common 7.1 takes to load 1,000 nodes, on the machine that the docs name. */
const CLOUDIFY_SECONDS = { wide: 27.1, layered: 56.3, chain: 46.0 }
const RUNS = 5
const MEGABYTE = 2 ** 20

const scratch = mkdtempSync(join(tmpdir(), 'slipway-bench-'))

function withManager<Result>(work: (home: Home, pid: number) => Promise<Result>): Promise<Result> {
  return scoped(async (scope) => {
    const home = openHome(scope)
    return work(home, (await home.service('serve')).child.pid)
  })
}

let packages = 0

/** Uploads a blueprint that the manager has never seen, and creates a deployment of it. */
async function deploy(home: Home, shape: Shape, size: number) {
  const id = `bench-${++packages}`
  mkdirSync(join(scratch, id))
  writeFileSync(join(scratch, id, 'blueprint.yaml'), `${blueprintOf(shape, size)}description: ${id}\n`)
  await home.slipway('blueprints', 'upload', join(scratch, id), '-b', id)
  await home.slipway('deployments', 'create', '-b', id)
}

function inRunningManager(shape: Shape): Promise<Row> {
  return withManager(async (home, pid) => {
    await deploy(home, shape, 1000)
    const seconds: number[] = []
    for (let run = 0; run < RUNS; run++) {
      const before = cpuSecondsOf(pid)
      await deploy(home, shape, 1000)
      seconds.push(cpuSecondsOf(pid) - before)
    }
    return atMost(`${shape}, 1,000 nodes, running manager`, median(seconds), 's CPU', CLOUDIFY_SECONDS[shape] / 100)
  })
}

/** The first deployment of a new manager, and that manager's own start. */
function inNewManager(shape: Shape, size: number): Promise<{ start: number; work: number }> {
  return withManager(async (home, pid) => {
    const start = cpuSecondsOf(pid)
    await deploy(home, shape, size)
    return { start, work: cpuSecondsOf(pid) - start }
  })
}

async function fromColdStart(): Promise<Row[]> {
  const rows: Row[] = []
  for (const shape of SHAPES) {
    const [once, twice] = [await inNewManager(shape, 10_000), await inNewManager(shape, 20_000)]
    rows.push(
      atMost(`${shape}, 10,000 nodes, with the manager's start`, once.start + once.work, 's CPU', 3),
      atMost(`${shape}, 20,000 nodes over 10,000`, twice.work / once.work, 'times', 2.2),
    )
  }
  return rows
}

function* gigabytePackage() {
  yield tar({ name: 'blueprint.yaml', content: blueprintOf('wide', 1) }).subarray(0, -TAR_END.length)
  yield tarHeader({ name: 'image', size: 1024 * MEGABYTE })
  for (let written = 0; written < 1024; written++) yield randomBytes(MEGABYTE)
  yield TAR_END
}

async function largeUpload(): Promise<Row[]> {
  const archive = join(scratch, 'large.tar.gz')
  // Random bytes do not shrink, so trying would only take longer.
  await pipeline(gigabytePackage, createGzip({ level: 0 }), createWriteStream(archive))
  return withManager(async (home, pid) => {
    // This forgets the peak so far.
    writeFileSync(`/proc/${pid}/clear_refs`, '5')
    const [before, start] = [memoryOf(pid), performance.now()]
    const { code, stdout, stderr } = await home.attempt(['blueprints', 'upload', archive, '-b', 'large'])
    if (code !== 0) throw new Error(stderr)
    return [
      atMost("1 GB upload, added to the manager's memory", memoryOf(pid, 'VmHWM') - before, 'MB', 100),
      figure('1 GB upload', (performance.now() - start) / 1000, 's'),
      atLeast('1 GB upload, reports of progress', (stdout + stderr).match(/\d+%/g)?.length ?? 0, 'lines', 2),
    ]
  })
}

async function secondsToRefuse(work: () => Promise<unknown>, refusal: string): Promise<number> {
  const start = performance.now()
  const outcome = await work().then(() => 'it was accepted', String)
  if (!outcome.includes(refusal)) throw new Error(`Expected "${refusal}", but ${outcome}`)
  return (performance.now() - start) / 1000
}

async function slowestRefusal(): Promise<Row> {
  const times: [string, number][] = []
  const archive = join(scratch, 'hostile')
  for (const [name, { bytes, refusal }] of Object.entries(HOSTILE_ARCHIVES)) {
    writeFileSync(archive, bytes())
    times.push([name, await secondsToRefuse(() => unpack(archive, join(scratch, 'unpacked')), refusal)])
  }
  for (const [name, { text, refusal }] of Object.entries(HOSTILE_BLUEPRINTS)) {
    const blueprint = text()
    times.push([name, await secondsToRefuse(() => submit(blueprint), refusal)])
  }
  const [[name, seconds]] = times.sort((a, b) => b[1] - a[1])
  return atMost(`slowest of ${times.length} refusals: ${name}`, seconds, 's', 1)
}

try {
  const rows: Row[] = []
  for (const shape of SHAPES) rows.push(await inRunningManager(shape))
  report([...rows, ...(await fromColdStart()), ...(await largeUpload()), await slowestRefusal()])
} finally {
  rmSync(scratch, { recursive: true })
}
