// How many calls ask a cloud after its machines, with few and with many. docs/performance.md gives the method.
import { requestCheck, requestResource } from '../../services/engine/ledger/provider-ledger.ts'
import { CLUSTER, machine } from '../simulation/blueprint.ts'
import { coreWithoutSsh } from '../simulation/plugins.ts'
import { startEmulator as aws } from '../support/aws/index.ts'
import { startEmulator as azure } from '../support/azure/index.ts'
import type { Emulator } from '../support/emulator.ts'
import { openRig } from '../support/rig.ts'
import { until } from '../support/until.ts'
import { type Scope, scoped, secondsOf } from './measure.ts'
import { atMost, figure, report } from './report.ts'

const [FEW, MANY] = [10, 100]
const PATIENCE = { everyMs: 200, deadlineMs: 900_000 }

async function measure(scope: Scope, iaas: string, emulator: Emulator, count: number) {
  scope.teardown(() => emulator.stop())
  const rig = await openRig({}, { core: coreWithoutSsh })
  scope.teardown(() => rig.close())
  const { machineType: type, imageName: image } = emulator
  // The plugin polls at the pace that it has on a real account.
  const { poll_interval: _hurried, ...settings } = emulator.settings
  const deployment = await rig.deploy({
    node_templates: {
      ...CLUSTER,
      network: { type: 'slipway.nodes.Network', properties: { cloud: { iaas, ...settings } } },
      control_plane: machine({ machine_type: type, image }),
      workers: { ...CLUSTER.workers, properties: { max: count, machine_types: [type], image } },
    },
  })
  await deployment.run('install')
  const record = await deployment.record()
  const rows = async (kind: string) => (await deployment.ledger()).filter((row) => row.kind === kind)
  const [[network], [pool]] = [await rows('network'), await rows('pool')]
  const spec = { type, zone: network.state.zones[0], image: pool.spec.image }

  async function statusCallsOf(work: () => Promise<unknown>) {
    const before = emulator.calls.length
    const seconds = await secondsOf(async () => {
      await work()
      const isQuiet = ({ phase, checkWanted }) => phase !== 'pending' && !checkWanted
      await until(async () => (await deployment.ledger()).every(isQuiet), PATIENCE)
    })
    const failed = (await deployment.ledger()).find(({ failure }) => failure)
    if (failed) throw new Error(`${failed.name}: ${failed.failure.message}`)
    return { seconds, calls: emulator.calls.slice(before).filter(({ kind }) => kind === 'status').length }
  }
  const request = (request: object) => requestResource(rig.engine, record, request as never)
  const workers = async () => (await rows('machine')).filter(({ parent }) => parent === pool.key)

  const adding = await statusCallsOf(() =>
    Promise.all(
      Array.from({ length: count }, (_, nth) => request({ kind: 'machine', name: `m${nth}`, parent: pool.key, spec })),
    ),
  )
  const routing = await statusCallsOf(async () =>
    Promise.all(
      (await workers()).map(({ key: parent }, nth) =>
        request({ kind: 'route', name: `r${nth}`, parent, spec: { cidr: `10.244.${nth}.0/24` } }),
      ),
    ),
  )
  // All that an idle provider asks for.
  const idling = await statusCallsOf(() => requestCheck(rig.engine, record, network.key))
  return { adding, routing, idling }
}

const rows = []
for (const [iaas, startEmulator] of Object.entries({ aws, azure })) {
  const take = (count: number) => scoped(async (scope) => measure(scope, iaas, await startEmulator(), count))
  const [few, many] = [await take(FEW), await take(MANY)]
  for (const stage of ['adding', 'routing'] as const) {
    rows.push(
      figure(`${iaas}: ${stage} ${FEW} machines, in ${Math.round(few[stage].seconds)} s`, few[stage].calls, 'calls'),
      figure(`${iaas}: ${stage} ${MANY} machines, in ${Math.round(many[stage].seconds)} s`, many[stage].calls, 'calls'),
    )
  }
  rows.push(
    figure(`${iaas}: 5 idle minutes with ${FEW}`, few.idling.calls, 'calls'),
    atMost(`${iaas}: 5 idle minutes with ${MANY}`, many.idling.calls, 'calls', few.idling.calls),
  )
}
report(rows)
