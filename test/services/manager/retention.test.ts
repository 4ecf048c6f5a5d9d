import { forgetOld } from '../../../services/manager/retention.ts'
import { audit, EVERYTHING, events, settings } from '../../../services/store/index.ts'
import { valueNode } from '../../support/manager.ts'
import { NEVER, openRig } from '../../support/rig.ts'
import { onBothSetups } from '../../support/setups.ts'

const DAY_MS = 86_400_000

onBothSetups(async (t, backing) => {
  const rig = await openRig(backing)
  t.teardown(() => rig.close())
  const { store, clock } = rig.engine

  async function fill() {
    const app = await rig.deploy({ node_templates: { node: valueNode(1) } })
    const { id, events: told } = await app.run('install')
    const entry = { username: 'ann', tenant: null, address: '', method: 'PUT', path: '/', action: '', subject: '' }
    await store.transaction(async (tx) => {
      const more = Array.from({ length: 4500 }, (_, at) => ({ ...told[0], sequence: told.length + at }))
      await events.append(tx, id, more)
      await audit.begin(tx, { ...entry, id, at: clock.now(), status: 200 })
    })
    /** How many events and audit entries are left, so many days on. */
    async function leftAfter(days: number, retention = {}) {
      const later = { ...clock, now: () => clock.now() + days * DAY_MS }
      await forgetOld({ ...rig.engine, clock: later }, retention, NEVER)
      return [await events.count(store.sql, id), (await audit.page(store.sql, EVERYTHING)).total]
    }
    return { id, leftAfter, all: told.length + 4500 }
  }

  await t.test('events and audit entries last for their periods, and the execution stays', async (t) => {
    const { id, leftAfter, all } = await fill()
    t.strictSame(await leftAfter(0), [all, 1])
    t.strictSame(await leftAfter(29), [all, 1])
    t.strictSame(await leftAfter(400, { eventsMs: Infinity, auditMs: Infinity }), [all, 1])
    t.strictSame(await leftAfter(31), [1, 1])
    t.match(await events.from(store.sql, id, 0, 10), [{ sequence: 0, message: /SLIPWAY_EVENT_RETENTION/ }])
    t.strictSame(await leftAfter(2, { auditMs: DAY_MS }), [1, 0])
  })

  await t.test('a store that had no retention loses nothing to the usual one until a period has passed', async (t) => {
    const { leftAfter, all } = await fill()
    await store.transaction((tx) => tx.deleteFrom('settings').where('name', '=', 'retaining_since').execute())
    t.strictSame(await leftAfter(1000), [all, 1])
    t.strictSame(await leftAfter(1031), [1, 1])
    t.strictSame(await leftAfter(1366), [1, 0])
  })

  await t.test('a manager that only observes removes nothing', async (t) => {
    const { leftAfter, all } = await fill()
    await store.transaction((tx) => settings.setAuthority(tx, { standing: 'observing', term: 0 }))
    t.strictSame(await leftAfter(400), [all, 1])
  })
})
