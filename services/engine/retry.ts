import { type Failure, PluginError } from '../../plugins/sdk/index.ts'
import { MissingKeyError } from '../store/index.ts'
import type { Random } from './random.ts'
import { messageOf, Refusal } from './refusal.ts'

const FIRST_DELAY_MS = 500
const LONGEST_DELAY_MS = 15_000

/** Doubles with each failure in a row. The jitter keeps those that failed together from returning together. */
export function backoffMs(failures: number, random: Random): number {
  const ceiling = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS)
  return Math.round(ceiling * (0.5 + random() / 2))
}

export function failureOf(error: unknown): Failure {
  if (error instanceof PluginError) {
    return { kind: error.kind, message: error.message, ...(error.shortage && { shortage: error.shortage }) }
  }
  const isFinal = error instanceof Refusal || error instanceof MissingKeyError
  return { kind: isFinal ? 'invalid' : 'transient', message: messageOf(error) }
}

export const retryAfterOf = (error: unknown): number | undefined =>
  error instanceof PluginError ? error.retryAfterMs : undefined
