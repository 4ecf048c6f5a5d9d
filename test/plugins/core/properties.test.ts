import t from 'tap'
import { labelOf } from '../../../plugins/core/operations/node.ts'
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
    [withProperties('workers', { min: 6 }), /min: it is above max/],
    [withProperties('workers', { labels: { 'a b': 'c' } }), /labels.a b: /],
    [{ network, ...CLUSTER, second: CLUSTER.cluster }, /The name is taken: cluster kubernetes belongs to/],
    [{ web: { ...machine(), relationships: [] } }, /web needs a relationship to a network/],
    [{ network, web: machine(), data: volume('web', { size: 'large' }) }, /size: expected a number and a unit/],
    [{ network, web: machine({ use_external_resource: true }) }, /resource_id must be the id/],
  ]
  for (const [nodes, message] of cases) await t.rejects(rig.install(nodes), message, String(message))
})
