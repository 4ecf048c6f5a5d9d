import t from 'tap'
import { rangeByName, roomFor } from '../../../plugins/kit/ranges.ts'

await t.test('a name leads to the same range in every release', async (t) => {
  t.equal(rangeByName('slipway-one'), '10.152.144.0/20')
  t.equal(rangeByName('slipway-two', '10.0.0.0/10'), '10.4.64.0/20')
})

await t.test("room is found in the largest size that has any, and not in a cluster's ranges", async (t) => {
  t.equal(roomFor([22, 24], ['10.1.0.0/24', '10.244.0.0/16', '10.2.0.0/21'], ['10.2.0.0/24']), '10.2.4.0/22')
  t.equal(roomFor([22, 24], ['10.2.0.0/22'], ['10.2.0.0/24']), '10.2.1.0/24')
  t.equal(roomFor([22, 24], ['10.2.0.0/25'], []), undefined)
})
