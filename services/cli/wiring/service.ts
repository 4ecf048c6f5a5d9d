import { once } from 'node:events'
import { type Logger, pino } from 'pino'
import { setting } from '../settings.ts'
import { CliError } from '../spec.ts'
import { checkSpelling } from './spelling.ts'
import { period } from './values.ts'

/** For all of stopping but the operations' grace. A store that has gone silent would hold it up for ever. */
const STOPPING_MS = 25_000
const LONGEST_GRACE_MS = 86_400_000

/** Leaves a step for when the service ends. */
export type AtEnd = (step: () => unknown) => void

export const stopGraceMs = (): number => Math.min(period('SLIPWAY_STOP_GRACE') ?? 10_000, LONGEST_GRACE_MS)

function openLog(): Logger {
  const level = setting('SLIPWAY_LOG_LEVEL')?.toLowerCase() ?? 'info'
  if (!/^(debug|info|warn|error)$/.test(level))
    throw new CliError('SLIPWAY_LOG_LEVEL must be debug, info, warn or error.')
  // A full disk must not end the process, nor pile its log up in memory.
  const destination = pino.destination({ fd: 2, sync: true, maxLength: 2 ** 20 }).on('error', () => {})
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    destination,
  )
}

export async function whenAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort')
}

/** Runs a service unless a setting is misspelt, and undoes its set-up in reverse, whether it ends or fails to start. */
export async function asService(run: (log: Logger, atEnd: AtEnd) => Promise<void>): Promise<void> {
  const { misspelt, unknown } = checkSpelling(process.env)
  if (misspelt.length > 0) throw new CliError(misspelt.join('\n'))
  const log = openLog()
  for (const name of unknown) log.warn(`${name} is not a setting, and changes nothing`)
  const patienceMs = stopGraceMs() + STOPPING_MS
  const steps: (() => unknown)[] = []
  try {
    await run(log, (step) => steps.unshift(step))
  } finally {
    setTimeout(() => {
      log.error('It has not stopped in time, and leaves its leases to expire')
      process.exit(1)
    }, patienceMs).unref()
    for (const step of steps)
      await Promise.resolve()
        .then(step)
        .catch((err: unknown) => log.error({ err }, 'A step of stopping has failed'))
    // An operation that ignores its signal must not keep the process alive.
    setTimeout(() => process.exit(), 1000).unref()
  }
}
