import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { sql as raw } from 'kysely'
import { blobs, keptValues, type Location, leases, openStore } from '../../../services/store/index.ts'
import { onBothSetups } from '../../support/setups.ts'

onBothSetups(async (t, { databaseUrl }) => {
  const location: Location = databaseUrl
    ? { dialect: 'postgres', url: databaseUrl }
    : { dialect: 'sqlite', file: join(t.testdir(), 'store.db') }
  const key = randomBytes(32)
  const store = await openStore(location, key)
  const { sql, transaction } = store
  t.teardown(() => store.close())

  await t.test('it opens again as the same manager, with every commit synced', async (t) => {
    const again = await openStore(location, key)
    t.equal(again.managerId, store.managerId)
    const { rows } = await (databaseUrl ? raw`show synchronous_commit` : raw`pragma synchronous`).execute(again.sql)
    t.strictSame(Object.values(rows[0]), [databaseUrl ? 'on' : 2])
    await again.close()
  })

  await t.test('a transaction that throws leaves nothing', async (t) => {
    const value = { scope: 'a', name: 'b', sealed: '', version: 1 }
    await t.rejects(
      transaction((tx) => keptValues.compareAndSet(tx, value).then(() => Promise.reject(new Error('No.')))),
      /No\./,
    )
    t.equal(await keptValues.find(sql, 'a', 'b'), undefined)
  })

  await t.test('of transactions that are asked for together, only the one that fails is undone', async (t) => {
    const set = (tx, name: string) => keptValues.compareAndSet(tx, { scope: 'together', name, sealed: '', version: 1 })
    const outcomes = await Promise.allSettled([
      transaction((tx) => set(tx, 'first')),
      transaction((tx) => set(tx, 'second').then(() => raw`select * from nowhere`.execute(tx))),
      transaction((tx) => set(tx, 'third')),
    ])
    t.strictSame(
      outcomes.map(({ status }) => status),
      ['fulfilled', 'rejected', 'fulfilled'],
    )
    const stored = await Promise.all(['first', 'second', 'third'].map((name) => keptValues.find(sql, 'together', name)))
    t.strictSame(stored.map(Boolean), [true, false, true])
  })

  await t.test('of many who compare and set at once, one wins', async (t) => {
    for (const version of [1, 2]) {
      const contend = () =>
        transaction((tx) => keptValues.compareAndSet(tx, { scope: 'c', name: 'd', sealed: '', version }))
      t.equal((await Promise.all(Array.from({ length: 8 }, contend))).filter(Boolean).length, 1)
    }
  })

  await t.test(
    'a lease passes on only when its worker has expired, and the old token is then fenced off',
    async (t) => {
      const take = (worker: string, now: number) =>
        transaction((tx) => leases.acquire(tx, 'job', worker, { worker, host: 'h', now }))
      const holds = (token: string) => transaction((tx) => leases.fence(tx, 'job', token))
      await transaction((tx) => leases.heartbeat(tx, 'first', 1000))
      t.strictSame([await take('first', 0), await take('second', 999), await holds('first')], [true, false, true])
      t.strictSame([await take('second', 1000), await holds('first'), await holds('second')], [true, false, true])
    },
  )

  await t.test('a blob of several chunks lives as long as anyone holds it', async (t) => {
    const bytes = randomBytes(2.5 * 2 ** 20)
    const digest = await blobs.putBytes(store, bytes, { holder: 'one', createdAt: 0 })
    await blobs.putBytes(store, bytes, { holder: 'other', createdAt: 0 })
    await transaction((tx) => blobs.release(tx, 'one'))
    t.ok(bytes.equals(await buffer(blobs.read(sql, digest))))
    await transaction((tx) => blobs.release(tx, 'other'))
    await t.rejects(buffer(blobs.read(sql, digest)), /no file with digest/)
  })

  await t.test('a store from a newer release is refused, untouched', async (t) => {
    await raw`insert into formats values (99, '7.1.0')`.execute(sql)
    await t.rejects(openStore(location, key), /written by Slipway 7.1.0, in format 99.*Run Slipway 7.1.0 or later/)
  })
})
