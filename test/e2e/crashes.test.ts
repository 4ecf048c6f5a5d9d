// Real managers, workers, PostgreSQL and Redis, with something going wrong in mid-install.
import type { ChildProcess } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t, { type Test } from 'tap'
import { link } from '../simulation/blueprint.ts'
import { HELLO, type Home, openHome } from '../support/cli.ts'
import { startPostgres, startRedis } from '../support/databases.ts'
import { blueprintText } from '../support/rig.ts'
import { until } from '../support/until.ts'
import { shell } from './local/lab.ts'

const DISKS = 30

/** A script that says who runs it, and waits until a file exists. */
const gate = (path: string, relationships = []) => ({
  type: 'cloudify.nodes.Root',
  interfaces: {
    'cloudify.interfaces.lifecycle': {
      create: {
        implementation: 'echo $PPID >"$path.pid"\nuntil [ -e "$path" ] || [ ! -e "$path.pid" ]; do sleep 0.05; done',
        inputs: { path, idempotent: true },
      },
    },
  },
  relationships,
})

function writeBlueprint(home: Home, name: string, nodes: object): string {
  const folder = join(home.folder, name)
  mkdirSync(folder)
  writeFileSync(join(folder, 'blueprint.yaml'), blueprintText({ node_templates: nodes }))
  return folder
}

/** Disks one after another, and then a gate: so the install is in the middle of some call, and cannot end unasked. */
function chain(end: string) {
  const disk = (at: number) => ({
    type: 'slipway.nodes.Volume',
    properties: { size: '1Mi' },
    relationships: [link('contained_in', 'network'), ...(at > 0 ? [link('depends_on', `disk${at - 1}`)] : [])],
  })
  return {
    network: { type: 'slipway.nodes.Network', properties: { cloud: { iaas: 'local' } } },
    ...Object.fromEntries(Array.from({ length: DISKS }, (_, at) => [`disk${at}`, disk(at)])),
    end: gate(end, [link('depends_on', `disk${DISKS - 1}`)]),
  }
}

type Scene = {
  worker: ChildProcess
  postgres: Awaited<ReturnType<typeof startPostgres>>
  redis: Awaited<ReturnType<typeof startRedis>>
  /** Starts another worker, and resolves once it has taken the execution over. */
  succeed: () => Promise<void>
}

async function survives(t: Test, strike: (scene: Scene) => Promise<unknown>) {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
  t.teardown(() => Promise.all([postgres.stop(), redis.stop()]))
  const home = openHome(t, {
    SLIPWAY_DATABASE_URL: await postgres.newDatabase(),
    SLIPWAY_REDIS_URL: redis.url,
    SLIPWAY_SECRET_KEY: randomBytes(32).toString('base64'),
  })
  const cloud = () =>
    existsSync(join(home.home, 'plugins/local')) ? readdirSync(join(home.home, 'plugins/local')) : []
  const [busy, end] = [join(home.folder, 'busy'), join(home.folder, 'end')]
  t.teardown(async () => {
    for (const path of [end, busy]) writeFileSync(path, '')
    if (cloud().length > 0) await home.attempt(['uninstall', 'disks', '--force'])
  })

  // The manager's own worker is kept busy, so that the install is known to go to the other.
  await home.service('serve', { SLIPWAY_CONCURRENCY: '1' })
  const blocker = home.attempt(['install', writeBlueprint(home, 'blocker', { gate: gate(busy) })])
  await until(() => existsSync(`${busy}.pid`))
  const { child: worker } = await home.service('worker')
  const installing = home.start(['install', writeBlueprint(home, 'disks', chain(end))])
  await until(() => cloud().length > 3, { everyMs: 2 })

  async function succeed() {
    await home.service('worker')
    await until(() => installing.printed.stdout.includes('Resuming'))
  }
  await strike({ worker, postgres, redis, succeed })
  for (const path of [end, busy]) writeFileSync(path, '')

  const { code, stdout, stderr } = await installing.ended
  t.equal(code, 0, stderr)
  t.equal(stdout.match(/Task succeeded/g).length, DISKS + 2, 'each task succeeded once')
  const ledger = await home.json('resources', 'list')
  t.equal(ledger.length, DISKS + 1)
  t.strictSame(
    cloud().sort(),
    ledger.map(({ kind, key }) => `${kind}-${key}`).sort(),
    'the cloud holds what the ledger says',
  )
  await blocker
  await home.slipway('uninstall', 'disks')
  t.strictSame(cloud(), [])
}

t.jobs = 2

t.test('kill -9 of the worker', (t) =>
  survives(t, ({ worker, succeed }) => {
    worker.kill('SIGKILL')
    return succeed()
  }),
)

t.test('a worker that is frozen past its lease, and then woken', (t) =>
  survives(t, async ({ worker, succeed }) => {
    worker.kill('SIGSTOP')
    await succeed()
    worker.kill('SIGCONT')
  }),
)

t.test('Redis flushed', (t) => survives(t, ({ redis }) => redis.flush()))

t.test('PostgreSQL restarted', (t) => survives(t, ({ postgres }) => postgres.crash().then(postgres.start)))

t.test('a full disk gives a clear error, loses nothing, and leaves a store that opens', async (t) => {
  const outside = openHome(t)
  const disk = join(outside.folder, 'disk')
  shell('mkdir "$1" && mount -t tmpfs -o size=16m small "$1"', disk)
  t.teardown(() => shell('umount "$1"', disk))
  const home = openHome(t, { SLIPWAY_HOME: disk })
  const filler = join(disk, 'filler')
  const fill = () => shell('cat /dev/zero >"$1" 2>/dev/null || true', filler)

  const { child: manager } = await home.service('serve')
  const end = join(outside.folder, 'end')
  const installing = home.start(['install', writeBlueprint(outside, 'waiting', { gate: gate(end) })])
  await until(() => existsSync(`${end}.pid`))
  fill()
  t.match(await home.attempt(['install', HELLO]), {
    code: 1,
    stderr: /disk.* is full\. Nothing is lost/,
  })
  t.match(await home.attempt(['secrets', 'create', 'key', '-s', 'value']), {
    code: 1,
    stderr: /disk.* is full\. Nothing is lost/,
  })
  writeFileSync(end, '')
  await until(() => installing.printed.stderr.includes('is full'))
  rmSync(filler)
  t.match(await installing.ended, { code: 0 }, 'the execution waited for room')

  fill()
  manager.kill('SIGKILL')
  await until(() => manager.signalCode)
  await t.rejects(home.service('serve'), /is full|no space/i)
  rmSync(filler)
  await home.service('serve')
  t.match(await home.json('executions', 'list'), [
    { deployment_id: 'waiting' },
    { workflow_id: 'install', status: 'completed' },
  ])
  t.match(await home.slipway('install', HELLO), /Hello, world!/)
})
