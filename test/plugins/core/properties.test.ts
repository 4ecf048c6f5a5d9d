import t from 'tap'
import { labelOf } from '../../../plugins/core/operations/node.ts'
import { MaintenanceWindow, ScalingProperties } from '../../../plugins/core/operations/scaling.ts'
import { Bytes, Milliseconds } from '../../../plugins/core/operations/units.ts'
import { cloudRig } from '../../services/engine/cloud-rig.ts'
import { CLUSTER, machine, NETWORK as network, volume } from '../../simulation/blueprint.ts'

t.test('durations and sizes', async (t) => {
  t.strictSame(
    ['90s', '10m', '1h30m', '1.5 H', '0s'].map((text) => Milliseconds.parse(text)),
    [90_000, 600_000, 5_400_000, 5_400_000, 0],
  )
  t.strictSame(
    ['512Mi', '10 GiB', '1gb'].map((text) => Bytes.parse(text)),
    [2 ** 29, 10 * 2 ** 30, 1e9],
  )
  for (const text of ['', '10', 'm', '-1m', '10x', '10m!', '1e3s'])
    t.notOk(Milliseconds.safeParse(text).success, `"${text}"`)
})

t.test('maintenance windows, as people write them', async (t) => {
  const weekend = { days: [5, 6], startMinute: 120, minutes: 240, timeZone: 'Europe/Berlin' }
  for (const text of [
    'Sat,Sun 02:00-06:00 Europe/Berlin',
    ' saturday - SUNDAY 2:00 - 6:00  europe/berlin ',
    'sun, sat 02:00-06:00 Europe/Berlin',
  ]) {
    t.strictSame(MaintenanceWindow.parse(text), weekend, text)
  }
  t.strictSame(MaintenanceWindow.parse('Fri-Mon 22:30-01:00'), {
    days: [0, 4, 5, 6],
    startMinute: 1350,
    minutes: 150,
    timeZone: 'UTC',
  })
  t.equal(MaintenanceWindow.parse('01:00-02:00').days.length, 7)
  for (const text of ['', 'Sat', 'S 01:00-02:00', 'Sat, 01:00-02:00', 'Sat 01:00-25:00', 'Sat 1-2', '0 2 * * 6']) {
    t.match(MaintenanceWindow.safeParse(text).error.message, 'expected days, times and a time zone', `"${text}"`)
  }
  t.match(MaintenanceWindow.safeParse('01:00-02:00 Mars/Olympus').error.message, 'there is no time zone Mars/Olympus')
})

t.test('a cluster whose node types have no repair_after is never repaired', async (t) => {
  const repairAfter = (more: object) => ScalingProperties.parse({ scale_down_after: '1m', ...more }).repair_after
  t.strictSame([{}, { repair_after: 'Never' }, { repair_after: '5m' }].map(repairAfter), [
    undefined,
    undefined,
    300_000,
  ])
})

t.test("a name is a DNS label that keeps its instance's unique end", async (t) => {
  t.equal(labelOf('Control_Plane_ab12cd'), 'control-plane-ab12cd')
  t.equal(labelOf('сервер_ab12cd'), 'ab12cd')
  t.equal(labelOf(`${'x'.repeat(100)}_ab12cd`), `${'x'.repeat(56)}-ab12cd`)
})

t.test('a wrong property fails at once, by name', async (t) => {
  const rig = await cloudRig(t, {})
  const withProperties = (node: keyof typeof CLUSTER, properties: object) => ({
    network,
    ...CLUSTER,
    [node]: { ...CLUSTER[node], properties: { ...Object(CLUSTER[node]).properties, ...properties } },
  })
  const cases: [object, RegExp][] = [
    [withProperties('cluster', { kubernetes_version: 'latest' }), /kubernetes_version: expected an exact version/],
    [withProperties('cluster', { pod_cidr: '10.0.0.0/8' }), /pod_cidr, 10.0.0.0\/8, overlaps service_cidr/],
    [withProperties('cluster', { dns_domain: 'a.local {\n}' }), /dns_domain: /],
    [
      withProperties('cluster', { disruption_budget: '150%' }),
      /disruption_budget: expected a number of nodes, or a share/,
    ],
    [withProperties('cluster', { repair_after: 'soon' }), /repair_after: expected never, or a number and a unit/],
    [withProperties('cluster', { external_autoscaler: 'a b:1' }), /external_autoscaler: expected the host and port/],
    [withProperties('cluster', { max_cost_per_hour: -1 }), /max_cost_per_hour: /],
    [withProperties('workers', { spare: { cores: 2 } }), /spare: /],
    [withProperties('workers', { capacity_types: ['cheap'] }), /capacity_types.0: .*spot/],
    [withProperties('workers', { min: 6 }), /min: it is above max/],
    [withProperties('workers', { labels: { 'a b': 'c' } }), /labels.a b: /],
    [{ network, ...CLUSTER, second: CLUSTER.cluster }, /The name is taken: cluster kubernetes belongs to/],
    [{ web: { ...machine(), relationships: [] } }, /web needs a relationship to a network/],
    [{ network, web: machine(), data: volume('web', { size: 'large' }) }, /size: expected a number and a unit/],
    [{ network, web: machine({ use_external_resource: true }) }, /resource_id must be the id/],
  ]
  for (const [nodes, message] of cases) await t.rejects(rig.install(nodes), message, String(message))
})
