import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { openManager } from '../../support/manager.ts'
import { until } from '../../support/until.ts'

t.test('an upload that cannot be put in its place leaves no draft on the disk', async (t) => {
  const { admin, folder } = await openManager(t)
  const snapshots = join(folder, 'snapshots')
  async function* content() {
    yield Buffer.from('a')
    await until(() => existsSync(snapshots))
    mkdirSync(join(snapshots, 'blocked.db.gz'))
    yield Buffer.from('b')
  }
  await t.rejects(admin.snapshots.upload('blocked', { size: 2, content: content() }), { status: 500 })
  t.strictSame(readdirSync(snapshots), ['blocked.db.gz'])
})
