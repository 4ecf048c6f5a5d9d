import { setting } from '../settings.ts'
import { CliError, type Spec } from '../spec.ts'

export const command: Spec<object> = {
  usage: '',
  examples: ['worker'],
  async run(_given, session) {
    const [{ openEngine, probesOf, startWorker }, { serveProbes }, { asService, whenAborted }] = await Promise.all([
      import('./engine.ts'),
      import('./probes.ts'),
      import('./service.ts'),
    ])
    await asService(async (log, atEnd) => {
      if (!setting('SLIPWAY_DATABASE_URL')) {
        throw new CliError(
          'A worker needs SLIPWAY_DATABASE_URL and SLIPWAY_REDIS_URL. On SQLite, `slipway serve` is the only worker.',
        )
      }
      const { engine } = await openEngine(log, atEnd, 'worker')
      // Until here there is nothing to hand over, so a signal ends the process at once.
      const { interrupted, out } = session
      await serveProbes(probesOf(engine, interrupted), atEnd)
      await startWorker(engine, atEnd)
      const { concurrency } = engine.settings
      out.result({ pid: process.pid, concurrency }, `Working, on up to ${concurrency} executions at once`)
      await whenAborted(interrupted)
      log.info('Stopping')
    })
  },
}
