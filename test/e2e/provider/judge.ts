// The real scheduler judges the packer, on seeded workloads.
import type { Test } from 'tap'
import { keyOf } from '../../../services/provider/kube/objects.ts'
import { CLAIM, STORAGE_CLASS, VOLUME } from '../../../services/provider/model/storage.ts'
import { DAEMON_SET, POD } from '../../../services/provider/model/workloads.ts'
import { Scene } from '../../services/provider/fixtures.ts'
import { until } from '../../support/until.ts'
import { dice } from '../../support/workloads.ts'
import { ifChanged } from './kubelets.ts'
import { FIXTURES, POOLS, randomWorkload } from './random-workload.ts'
import { eventually, type World } from './world.ts'

const KINDS = { pods: POD, daemonSets: DAEMON_SET, claims: CLAIM, volumes: VOLUME, storageClasses: STORAGE_CLASS }

const conditionOf = ({ status }) => status.conditions?.find(({ type }) => type === 'PodScheduled')

/** Returns once the scheduler has found no node for any of the pods. */
async function submit(world: World, seed: number) {
  const { traits, objects } = randomWorkload(seed, dice(seed), world.namespace)
  for (const [plural, object] of Object.entries(FIXTURES)) await world.create(plural, object).catch(ifChanged)
  for (const [plural, object] of objects) await world.create(plural, object)
  const count = objects.filter(([plural]) => plural === 'pods').length
  await world.exactly(count, 'pods', (pod) => conditionOf(pod)?.reason === 'Unschedulable')
  const isSettled = ({ spec, status }) => !spec.volumeName || status.phase === 'Bound'
  await eventually(async () => (await world.list('persistentvolumeclaims')).every(isSettled))
  return `${count} pods: ${traits.join(', ')}`
}

async function unbound(world: World) {
  let left
  const ask = async () => (left = (await world.list('pods')).filter(({ spec }) => !spec.nodeName)).length === 0
  await until(ask, { everyMs: 250, deadlineMs: 90_000 }).catch(() => {})
  return left.map((pod) => `${pod.metadata.name}: ${conditionOf(pod)?.message}`)
}

/**
 * Holds the plan itself to account. Each planned Node has a taint that only its own pods are given a toleration for, so
 * every pod has to pass all of the scheduler's filters on just the node that it was planned for, beside the others.
 */
export async function judgePlan(t: Test, world: World, seed: number) {
  const { ledger } = world
  const workload = await submit(world, seed)
  const scene = new Scene({ offerings: [] })
  for (const [name, pool] of Object.entries(POOLS)) scene.addPool(name, pool)
  for (const [store, kind] of Object.entries(KINDS)) {
    for (const object of await world.list(kind.plural)) scene.cluster[store].put(kind.trim(object))
  }
  const { purchases, unhelped } = scene.plan()
  t.strictSame(unhelped, [], `the plan places all ${workload}`)

  await world.patch('daemonsets', 'logs', {
    spec: { template: { spec: { tolerations: [{ key: 'seat', operator: 'Exists' }] } } },
  })
  const seats = new Map<string, string>()
  for (const [index, { template, pods }] of purchases.entries()) {
    const [name, { type, zone }] = [`planned-${index}`, template.offering]
    const { taints = [], ...pool } = POOLS[template.pool]
    const seat = { key: 'seat', value: name, effect: 'NoSchedule' }
    const { key } = ledger.setPool(name, { ...pool, min: 0, max: 1, taints: [...taints, seat] })
    await ledger.request({ kind: 'machine', name, parent: key, spec: { type, zone } })
    for (const pod of pods) seats.set(keyOf(pod), name)
  }
  // The provider initialises the Nodes and makes the disks, but does no scaling.
  ledger.setCluster({ externalAutoscaler: {} })
  world.startProvider()
  await world.exactly(
    purchases.length,
    'nodes',
    ({ spec }) => spec.providerID && spec.taints.every(({ key }) => !key.includes('/')),
  )
  for (const { metadata, spec } of await world.list('pods')) {
    const value = seats.get(keyOf(metadata))
    if (value)
      await world.patch('pods', metadata.name, { spec: { tolerations: [...spec.tolerations, { key: 'seat', value }] } })
  }
  t.strictSame(await unbound(world), [], `and the scheduler binds them on its ${purchases.length} nodes`)
}

/** The provider as it runs, with the scheduler free: what the first plan cost, what it took, and what was left unbound. */
export async function followPlan(world: World, seed: number) {
  const { ledger, kubelets } = world
  await submit(world, seed)
  kubelets.boots = () => false
  for (const [name, pool] of Object.entries(POOLS)) ledger.setPool(name, { min: 0, max: 100, ...pool })
  world.startProvider()
  await eventually(async () => (await world.reported('pending')).length > 0)
  const cost = () => ledger.ever('machine').reduce((sum, { spec }) => sum + spec.pricePerHour, 0)
  const planned = cost()
  kubelets.boots = () => true
  const left = await unbound(world)
  if (left.length > 0) console.error(`Seed ${seed} left:`, left)
  return { planned, bought: cost(), unbound: left.length }
}
