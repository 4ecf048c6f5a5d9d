import t from 'tap'
import { faultIn, GcpError } from '../../../plugins/gcp/api/errors.ts'
import { urlOf } from '../../../plugins/gcp/api/links.ts'
import { satisfies } from '../../../plugins/gcp/api/satisfies.ts'
import { byMetric, machineCosts } from '../../../plugins/gcp/check/quotas.ts'
import { chooseRange } from '../../../plugins/gcp/networks/ranges.ts'
import { shortQuotas } from '../../../plugins/kit/quotas.ts'

await t.test("Google's codes decide the kind, where its statuses would mislead", async (t) => {
  const cases = [
    [403, 'RATE_LIMIT_EXCEEDED', '', { kind: 'transient' }],
    [403, 'RESOURCE_OPERATION_RATE_EXCEEDED', '', { kind: 'transient' }],
    [403, 'QUOTA_EXCEEDED', "Quota 'CPUS' exceeded.", { kind: 'capacity', shortage: 'quota' }],
    [403, 'QUOTA_EXCEEDED', "Quota 'GPUS_ALL_REGIONS' exceeded.", { kind: 'capacity', shortage: 'type' }],
    [403, 'FORBIDDEN', '', { kind: 'denied' }],
    [503, 'ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS', '', { kind: 'capacity', shortage: undefined }],
    [400, 'RESOURCE_IN_USE_BY_ANOTHER_RESOURCE', '', { kind: 'transient' }],
    [400, 'INVALID', '', { kind: 'invalid' }],
    [412, 'CONDITION_NOT_MET', 'Invalid fingerprint.', { kind: 'transient' }],
    [412, 'CONDITION_NOT_MET', 'Constraint constraints/compute.vmCanIpForward violated.', { kind: 'denied' }],
    [502, 'UNHEARD_OF', '', { kind: 'transient' }],
  ] as const
  for (const [status, code, message, expected] of cases) {
    t.has(new GcpError('act', { status, code, message }), expected, `${code} ${message}`)
  }
})

await t.test("both of Google's forms of error are read, and no other", async (t) => {
  t.equal(faultIn({ error: { message: '', errors: [{ reason: 'resourceNotReady' }] } }).code, 'RESOURCE_NOT_READY')
  const details = [{ links: [] }, { reason: 'SERVICE_DISABLED' }]
  t.equal(faultIn({ error: { message: '', status: 'PERMISSION_DENIED', details } }).code, 'SERVICE_DISABLED')
  for (const body of ['<html>', { error: 'Not found' }, undefined]) t.equal(faultIn(body), undefined)
})

await t.test('what Google adds, drops, reorders or expands is no difference', async (t) => {
  const wanted = { network: 'projects/p/global/networks/n', ranges: ['a', 'b'], tags: [], disabled: false }
  const present = { id: '1', network: urlOf(wanted.network), ranges: ['b', 'a'] }
  t.ok(satisfies(present, wanted))
  for (const edit of [{ ranges: ['a'] }, { ranges: ['a', 'b', 'c'] }, { tags: ['web'] }, { disabled: true }]) {
    t.notOk(satisfies({ ...present, ...edit }, wanted), JSON.stringify(edit))
  }
  t.notOk(satisfies(undefined, wanted))
})

await t.test('a range is chosen by the name, and clear of what is taken', async (t) => {
  const first = chooseRange('one', undefined, [])
  t.equal(chooseRange('one', undefined, []), first)
  t.not(chooseRange('two', undefined, []), first)
  t.not(chooseRange('one', undefined, [first]), first)
  t.throws(() => chooseRange('one', undefined, ['10.0.0.0/8']), /Give a free range as `cidr`/)
})

await t.test('machines fit when any mix of their types and markets does', async (t) => {
  const types = [
    { name: 'n2-standard-4', cpus: 4 },
    { name: 'e2-standard-2', cpus: 2 },
  ]
  const short = (count: number, capacityTypes: string[], limits: object) => {
    const quotas = Object.entries(limits).map(([metric, limit]) => ({ metric, limit, usage: 0 }))
    const costs = machineCosts(types as never, capacityTypes as never, 50, quotas)
    return shortQuotas(byMetric(quotas), [{ count, costs }]).match(/\w+(?= \()/g) ?? []
  }
  const limits = { CPUS: 4, N2_CPUS: 4, PREEMPTIBLE_CPUS: 0 }
  t.strictSame(short(3, ['on-demand'], limits), [])
  t.strictSame(short(4, ['on-demand'], limits), ['CPUS', 'N2_CPUS'])
  t.strictSame(short(3, ['spot'], limits), [], 'spot counts as any other until it has a quota')
  t.strictSame(short(3, ['spot'], { ...limits, PREEMPTIBLE_CPUS: 2 }), ['PREEMPTIBLE_CPUS'])
  t.strictSame(short(3, ['on-demand'], { ...limits, SSD_TOTAL_GB: 100 }).at(-1), 'SSD_TOTAL_GB')
})
