// A large cluster that is well packed.
import { requestResource } from '../../../services/engine/ledger/provider-ledger.ts'
import { toResource } from '../../../services/engine/ledger/records.ts'
import { labelsFor } from '../../../services/provider/nodes/fleet.ts'
import { inParallel } from '../../../services/provider/runtime/parallel.ts'
import { until } from '../../support/until.ts'
import { apartFrom, asking, HOSTNAME, spreadOver, ZONE } from '../../support/workloads.ts'
import { podOf, type Stage } from './stage.ts'

export const NODES = 1000
const PODS_PER_NODE = 30
const APPS = 300

export const heartbeat = () => ({
  conditions: [
    {
      type: 'Ready',
      status: 'True',
      lastHeartbeatTime: new Date().toISOString(),
      lastTransitionTime: '2020-01-01T00:00:00Z',
    },
  ],
})

/** Each node has pods of 30 of the 300 applications, a tenth of which have a rule, and is nine tenths full. */
export async function populate({ plane, manager, deployment, createPods }: Stage, offerings) {
  const kinds = offerings.filter(({ type }) => type === 'f1-16')
  const [record, pool] = [await deployment.record(), (await deployment.ledger()).find(({ kind }) => kind === 'pool')]
  const indices = Array.from({ length: NODES }, (_, index) => index)
  const rows = async (kind: string) =>
    (await deployment.ledger()).filter((row) => row.kind === kind && row.owner === 'provider' && row.phase === 'ready')
  await inParallel(indices, 16, async (index) => {
    const { type, zone } = kinds[index % kinds.length]
    await requestResource(manager.engine, record, {
      kind: 'machine',
      name: `node-${index}`,
      parent: pool.key,
      spec: { type, zone },
    })
  })
  await until(async () => (await rows('machine')).length === NODES, { everyMs: 500 })

  await inParallel(await rows('machine'), 16, async ({ key, name, spec, state }) => {
    const offered = kinds.find(({ zone }) => zone === spec.zone)
    const index = Number(name.split('-')[1])
    const room = { cpu: `${offered.allocatable.cpuMillis}m`, memory: `${offered.allocatable.memoryBytes}`, pods: '110' }
    const { metadata, spec: given } = await plane.call('POST', '/api/v1/nodes', {
      metadata: {
        name,
        finalizers: ['slipway.io/machine'],
        labels: { [HOSTNAME]: name, ...labelsFor(toResource(pool), offered) },
      },
      spec: { providerID: state.providerId, podCIDR: `10.${128 + (index >> 8)}.${index & 255}.0/24` },
      status: { ...heartbeat(), capacity: room, addresses: [{ type: 'InternalIP', address: state.privateAddress }] },
    })
    await plane.call('PATCH', `/api/v1/nodes/${name}`, { spec: { taints: null } })
    const subject = { kind: 'Node', name, uid: metadata.uid }
    await requestResource(manager.engine, record, {
      kind: 'route',
      name,
      parent: key,
      spec: { cidr: given.podCIDR },
      subject,
    })
  })
  await until(async () => (await rows('route')).length === NODES, { everyMs: 500 })

  const pods = Array.from({ length: NODES * PODS_PER_NODE }, (_, index) => {
    const number = index % APPS
    const app = `app-${number}`
    const rule = [apartFrom(app), spreadOver(ZONE, app, 2)][number % 20]
    const containers = [asking({ cpu: `${330 + (number % 30) * 10}m`, memory: `${1500 + number}Mi` })]
    return podOf(`${app}-${index}`, app, { containers, nodeName: `node-${Math.floor(index / PODS_PER_NODE)}`, ...rule })
  })
  await createPods(pods)
}
