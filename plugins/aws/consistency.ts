// EC2 is eventually consistent, and most of its calls have no idempotency token. These make up for both.
import { setTimeout as sleep } from 'node:timers/promises'
import { poll } from '../kit/poll.ts'
import { hasCode, tolerate } from '../kit/refusals.ts'
import { PluginError, type ResourceKey } from '../sdk/index.ts'
import type { Call } from './account.ts'
import { NOT_FOUND } from './errors.ts'

const WAIT_MS = 15 * 60_000
const POLLS = 30
const TOKENS = 10

/** `awaited` completes "Gave up waiting for …". The engine then calls again, and the wait goes on. */
export function waitFor<Answer>(
  { settings, signal }: Call,
  awaited: string,
  ask: () => Promise<Answer | undefined | false>,
): Promise<Answer> {
  return poll(awaited, { everyMs: settings.poll_interval * 1000, withinMs: WAIT_MS, signal }, ask)
}

/** Repeats an attempt while AWS answers that it is too early for it. All other failures are left to the engine. */
export async function insist<Result>(
  { settings, signal }: Call,
  tooEarly: RegExp,
  attempt: () => Promise<Result>,
  polls = POLLS,
): Promise<Result> {
  for (let left = polls + settings.visibility_delay / settings.poll_interval; ; left--) {
    try {
      return await attempt()
    } catch (error) {
      if (left <= 0 || !hasCode(error, tooEarly)) throw error
    }
    await sleep(settings.poll_interval * 1000, undefined, { signal })
  }
}

const outwaitVisibility = ({ settings, signal }: Call): Promise<void> =>
  sleep(settings.visibility_delay * 1000, undefined, { signal })

/** Undefined only if it still does not show when anything new would. */
export async function sight<Thing>(call: Call, look: () => Promise<Thing | undefined>): Promise<Thing | undefined> {
  return (await look()) ?? outwaitVisibility(call).then(look)
}

/** Something that a spec names, such as `network vpc-1`. */
export async function named<Thing>(call: Call, what: string, look: () => Promise<Thing | undefined>): Promise<Thing> {
  const thing = await sight(call, look)
  if (thing === undefined) throw new PluginError('invalid', `There is no ${what} in ${call.settings.region}.`)
  return thing
}

type Tokenless<Thing> = {
  /** All that there are under the key. */
  look(): Promise<Thing[]>
  idOf(thing: Thing): string | undefined
  /** Of twins, one that is in use comes first. */
  isInUse?(thing: Thing): boolean
  /** Answers with the id. */
  create(): Promise<string | undefined>
  discard(id: string): Promise<unknown>
}

/** Every worker that sees the same twins chooses the same one. */
export function elect<Thing>(twins: Thing[], kind: Pick<Tokenless<Thing>, 'idOf' | 'isInUse'>): Thing | undefined {
  const rankOf = (thing: Thing): string => `${kind.isInUse?.(thing) ? 0 : 1}${kind.idOf(thing)}`
  return twins.toSorted((one, other) => (rankOf(one) < rankOf(other) ? -1 : 1))[0]
}

/** Finds or makes a thing whose call takes no token. Of two made at once, the one not elected is deleted by its maker. */
export async function findOrMake<Thing>(call: Call, kind: Tokenless<Thing>): Promise<Thing> {
  const found = elect(await kind.look(), kind)
  if (found) return found
  const made = (await kind.create()) ?? ''
  await outwaitVisibility(call)
  const chosen = await waitFor(call, `${made} to show`, async () => elect(await kind.look(), kind))
  if (kind.idOf(chosen) !== made) await tolerate(NOT_FOUND, kind.discard(made))
  return chosen
}

type Tokened = {
  /** The id of a living one under the key. */
  look(): Promise<string | undefined>
  /** Answers with the id, unless the token has led to one that is dead. */
  create(token: string): Promise<string | undefined>
}

/** A token stays spent for a day after what it made has died, so a key has a fixed series of them. */
export async function makeWithToken(call: Call, key: ResourceKey, kind: Tokened): Promise<string> {
  for (let nth = 0; nth < TOKENS; nth++) {
    const id =
      (await tolerate(/^Idempotent/, kind.create(`${key.id}-${nth}`))) ??
      (await outwaitVisibility(call).then(() => kind.look()))
    if (id) return id
  }
  throw new PluginError('invalid', `AWS has made ${key.id} ${TOKENS} times, and each has died. Check \`kms_key\`.`)
}
