import t from 'tap'
import { shortQuotas } from '../../../plugins/kit/quotas.ts'

const quotas = new Map([
  ['regular', { title: 'Regular CPUs', used: 2, limit: 6 }],
  ['spot', { title: 'Spot CPUs', used: 0, limit: 4 }],
])
const plane = { count: 1, costs: [{ regular: 2 }] }
const pool = (count: number) => ({ count, costs: [{ regular: 2 }, { spot: 2 }] })

await t.test('an order with a choice leaves one without its room, whichever is listed first', async (t) => {
  t.equal(shortQuotas(quotas, [pool(3), plane]), '')
  t.equal(shortQuotas(quotas, [plane, pool(3)]), '')
  t.equal(shortQuotas(quotas, [pool(4), plane]), 'Regular CPUs (2 of 6 in use), Spot CPUs (0 of 4 in use)')
})

await t.test('a quota that is not known limits nothing', async (t) => {
  t.equal(shortQuotas(quotas, [{ count: 99, costs: [{ regular: 2 }, { other: 2 }] }]), '')
})
