import t, { type Test } from 'tap'
import { startPostgres, startRedis } from './databases.ts'
import type { Backing } from './rig.ts'

/** Runs the same tests on the default set-up and on the scaled-out one. */
export function onBothSetups(tests: (t: Test, backing: Backing) => Promise<void>) {
  t.test('SQLite, in-process queue', (t) => tests(t, {}))
  t.test('PostgreSQL, BullMQ', async (t) => {
    const [postgres, redis] = await Promise.all([startPostgres(), startRedis()])
    try {
      await t.test('started', async (t) => tests(t, { databaseUrl: await postgres.newDatabase(), redisUrl: redis.url }))
    } finally {
      await Promise.all([postgres.stop(), redis.stop()])
    }
  })
}
