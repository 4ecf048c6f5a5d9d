import { setting } from '../home.ts'
import { CliError, type Spec } from '../spec.ts'

export const command: Spec<object> = {
  usage: '',
  examples: ['worker'],
  async run(_given, { interrupted, out }) {
    if (!setting('SLIPWAY_DATABASE_URL')) {
      throw new CliError(
        'A worker needs SLIPWAY_DATABASE_URL and SLIPWAY_REDIS_URL. On SQLite, `slipway serve` is the only worker.',
      )
    }
    const [{ openEngine, startWorker }, { openLog, whenAborted, withTeardown }] = await Promise.all([
      import('./engine.ts'),
      import('./service.ts'),
    ])
    const log = openLog()
    await withTeardown(log, async (atEnd) => {
      const { engine } = await openEngine(log, atEnd)
      await startWorker(engine, atEnd)
      const { concurrency } = engine.settings
      out.result({ pid: process.pid, concurrency }, `Working, on up to ${concurrency} executions at once`)
      await whenAborted(interrupted)
    })
  },
}
