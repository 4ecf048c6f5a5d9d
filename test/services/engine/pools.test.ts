// What the engine does for a cluster's pools: their bounds, and keeping their machines and routes true to the cloud.
import { setPoolBounds } from '../../../services/engine/ledger/pool-bounds.ts'
import { requestCheck, requestResource } from '../../../services/engine/ledger/provider-ledger.ts'
import { CLUSTER, NETWORK as network } from '../../simulation/blueprint.ts'
import { onBothSetups } from '../../support/setups.ts'
import { until } from '../../support/until.ts'
import { cloudRig } from './cloud-rig.ts'

const POOL = { ...CLUSTER.workers.properties, max: { get_input: 'max' }, weight: { get_input: 'weight' } }
const BLUEPRINT = {
  inputs: { max: { default: 5 }, weight: { default: 0 } },
  node_templates: { network, ...CLUSTER, workers: { ...CLUSTER.workers, properties: POOL } },
}

onBothSetups(async (t, backing) => {
  const { engine, cloud, faults, requests, ...rig } = await cloudRig(t, backing)

  async function withMachines(...names: string[]) {
    const d = await rig.deploy(BLUEPRINT)
    await d.run('install')
    const record = await d.record()
    const row = async (name: string) =>
      (await d.ledger()).find((resource) => resource.name === name || resource.kind === name)
    for (const name of names) {
      await requestResource(engine, record, {
        kind: 'machine',
        name,
        parent: (await row('pool')).key,
        spec: { type: 'small', zone: 'a' },
      })
      await until(async () => (await row(name)).phase === 'ready')
    }
    const check = async (name: string) => {
      await requestCheck(engine, record, (await row(name)).key)
      await until(async () => (await d.ledger()).every(({ checkWanted }) => !checkWanted))
    }
    return { ...d, record, row, check }
  }

  await t.test("bounds that a person sets stand, until the blueprint's own change", async (t) => {
    const d = await withMachines()
    await setPoolBounds(engine, d.record, { pool: 'workers', max: 9 })
    await setPoolBounds(engine, d.record, { pool: 'workers', min: 7 })
    await d.run('update', { inputs: { weight: 1 } })
    t.has((await d.row('pool')).spec, { min: 7, max: 9, weight: 1 })
    await d.run('update', { inputs: { max: 6 } })
    t.has((await d.row('pool')).spec, { min: 0, max: 6, declared: undefined })
  })

  await t.test('a census takes one list, and looks up only the machines that differ', async (t) => {
    const d = await withMachines('same', 'stopped', 'gone')
    const thing = async (name: string) => cloud.things.get((await d.row(name)).state.id)
    requests.length = 0
    await d.check('network')
    t.strictSame(requests, ['list machine', 'find network'])

    Object.assign(await thing('stopped'), { isStopped: true })
    cloud.delete((await thing('gone')).id)
    requests.length = 0
    await d.check('network')
    t.has([await d.row('stopped'), await d.row('gone')], [{ state: { status: 'stopped' } }, { phase: 'lost' }])
    t.equal(requests.filter((request) => request === 'find machine').length, 3, 'and one that is gone, twice')
  })

  await t.test(
    'a machine that is missing from a list is not taken for lost, nor one that cannot be looked up',
    async (t) => {
      const d = await withMachines('one')
      cloud.delete((await d.row('one')).state.id)
      faults.set('find machine', new Error('The name cannot be resolved.'))
      await d.check('network')
      t.has(await d.row('one'), {
        phase: 'ready',
        failure: { kind: 'transient', message: 'The name cannot be resolved.' },
      })
      faults.clear()
      await d.check('one')
      t.has(await d.row('one'), { phase: 'lost', failure: null })
    },
  )
})
