// A cluster with no manager, and then with no host.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { ask, valueIn } from '../support/metrics.ts'
import { isAlive } from '../support/processes.ts'
import { until } from '../support/until.ts'
import { cloudOf, clusterIn, eventually, openStory, request, steadily } from './clusters.ts'
import { pullThePlug, reboot } from './local/lab.ts'
import { claim, service, sized } from './provider/objects.ts'
import { database } from './workloads.ts'

const { home, step } = openStory(t, 'kube')
const kube = clusterIn(home, 'kube')
const cloud = cloudOf(home)

let address: string
const store = (record: string) => request(address, `/cgi-bin/run?${record}`)
const records = async () =>
  (await kube.kubectl('exec', 'db-0', '--', 'cut', '-d ', '-f1', '/data/records')).match(/.+/g)
const ledger = async () => (await home.json('resources', 'list')).map(({ key, phase }) => [key, phase])
let before

await step("the manager's metrics tell of its cloud calls, and of its provider's controllers", async (t) => {
  await kube.install({})
  await kube.apply('StatefulSet', database(claim('data', sized('16Mi'))))
  await kube.apply('Service', service('db', { selector: { app: 'db' }, ports: [{ port: 80, targetPort: 8080 }] }))
  address = await kube.addressOf('db')
  await eventually(() => request(address))
  await store('first')
  before = await ledger()

  const { text } = await ask(`${home.manager().url}/metrics`)
  const [{ key: cluster }] = await kube.ledger('cluster')
  t.ok(valueIn(text, 'slipway_cloud_calls_total', { iaas: 'local', call: 'volumes.ensure', outcome: 'ok' }) > 0)
  t.equal(valueIn(text, 'slipway_resources', { kind: 'machine', phase: 'ready' }), 2)
  t.equal(valueIn(text, 'slipway_provider_ledger_current', { cluster }), 1)
  t.equal(valueIn(text, 'slipway_autoscaler_decisions_total', { cluster, action: 'add' }), 1)
  t.ok(valueIn(text, 'slipway_controller_reconciles_total', { cluster, controller: 'nodes' }) > 0)
  t.equal(new Set(text.match(/controller="[^"]*"/g)).size, 22)
})

await step('with the manager down, traffic flows', async (t) => {
  const outcome = steadily(t, 50, () => request(address))
  await home.slipway('stop')
  for (let index = 0; index < 40; index++) await request(address)
  await store('second')
  t.strictSame((await outcome()).faults, [])
})

await step('and a node that restarts mounts its volume again', async (t) => {
  const [{ spec }] = (await kube.read('nodes')).items
  const id = spec.providerID.replace('local://', '')
  await pullThePlug({ id })
  await t.rejects(request(address))
  await cloud.start(id)
  await eventually(() => request(address))
  await store('third')
  t.strictSame(await records(), ['first', 'second', 'third'])
  t.notOk(readdirSync(home.home).includes('manager.json'), 'no manager has run meanwhile')
})

await step('a manager that starts beside a running cluster leaves it alone', async (t) => {
  await home.slipway('status')
  await eventually(() => readFileSync(join(home.home, 'manager.log'), 'utf8').split('Holding the Lease').length > 2)
  t.strictSame(
    (await home.json('executions', 'list')).map(({ workflow_id }) => workflow_id),
    ['create_deployment_environment', 'install'],
  )
})

await step('after the host has rebooted, the cluster comes back by itself', async (t) => {
  const { pid } = home.manager()
  process.kill(pid, 'SIGKILL')
  await until(() => !isAlive(pid))
  await reboot(cloud.stateDir)
  await t.rejects(request(address))

  await home.slipway('status')
  await eventually(() => request(address))
  await store('fourth')
  t.strictSame(await eventually(records), ['first', 'second', 'third', 'fourth'])
  await eventually(async () => (await home.json('executions', 'list')).every(({ status }) => status === 'completed'))
  t.strictSame(await ledger(), before, 'with the machines, the disk and the balancer that it had')
})
