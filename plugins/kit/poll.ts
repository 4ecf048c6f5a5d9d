import { setTimeout as sleep } from 'node:timers/promises'
import { PluginError } from '../sdk/index.ts'

export type Patience = { everyMs: number; withinMs: number; signal: AbortSignal }

/** Asks until there is an answer. `awaited` completes "Gave up waiting for …", which is a passing fault. */
export async function poll<Answer>(
  awaited: string,
  { everyMs, withinMs, signal }: Patience,
  ask: () => Promise<Answer | undefined | false>,
): Promise<Answer> {
  for (const deadline = Date.now() + withinMs; Date.now() <= deadline; await sleep(everyMs, undefined, { signal })) {
    const answer = await ask()
    if (answer !== undefined && answer !== false) return answer
  }
  throw new PluginError('transient', `Gave up waiting for ${awaited} after ${Math.round(withinMs / 1000)} s.`)
}

/** Reads a thing until what is seen of it will do. Unlike with `poll`, that may be that it is gone. */
export async function readUntil<Seen>(
  awaited: string,
  patience: Patience,
  read: () => Promise<Seen>,
  willDo: (seen: Seen) => boolean,
): Promise<Seen> {
  const { seen } = await poll(awaited, patience, async () => {
    const seen = await read()
    return willDo(seen) && { seen }
  })
  return seen
}
