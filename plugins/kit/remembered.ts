import { unlessAborted } from './shared-reads.ts'

const KEEP_MS = 30 * 60_000
const READ_TIMEOUT_MS = 5 * 60_000

export type Lookup<Answer> = (name: string, signal: AbortSignal) => Promise<Answer>

/** Keeps the answers to a slow question that seldom change. It keeps no failure. */
export function remembered<Answer>(
  ask: Lookup<Answer>,
  { keepMs = KEEP_MS, timeoutMs = READ_TIMEOUT_MS } = {},
): Lookup<Answer> {
  const known = new Map<string, { answer: Promise<Answer>; until: number }>()
  return (name, signal) => {
    let entry = known.get(name)
    if (!entry || entry.until < Date.now()) {
      entry = { answer: ask(name, AbortSignal.timeout(timeoutMs)), until: Date.now() + keepMs }
      known.set(name, entry)
      entry.answer.catch(() => known.delete(name))
    }
    return unlessAborted(entry.answer, signal)
  }
}

export type Ask<Answer> = (signal: AbortSignal) => Promise<Answer>

/** As `remembered`, for a question that names nothing. */
export function rememberedOne<Answer>(ask: Ask<Answer>): Ask<Answer> {
  const lookUp = remembered((_name, signal) => ask(signal))
  return (signal) => lookUp('', signal)
}
