import { json } from 'node:stream/consumers'
import { z } from 'zod'
import { nodeTransport } from '../../client/node-transport.ts'
import { SLIPWAY_API } from '../../client/paths.ts'
import { succession } from '../../client/schemas/snapshots.ts'
import { yieldTo } from '../../engine/authority.ts'
import type { Engine } from '../../engine/engine.ts'
import { type DeploymentRecord, deployments, resources, settings } from '../../store/index.ts'

// What a restored manager and its former one say to each other. Only a store with the same data keys can seal or open it.

export const SUCCESSIONS = `${SLIPWAY_API}/successions`

const TIMEOUT_MS = 5000

const Proof = z.object({ succeeds: z.string(), term: z.int() })
const Charges = z.array(z.object({ uid: z.string(), id: z.string() }))

export type Answer = { isStopped: boolean; charges: z.infer<typeof Charges> }

export const proofOf = ({ store }: Engine, term: number): string =>
  store.vault.seal({ succeeds: store.managerId, term })

function opened<Value>({ store }: Engine, sealed: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(store.vault.open(sealed))
  } catch {
    return undefined
  }
}

/** The term that a successor has proved. */
export function termIn(engine: Engine, sealed: string): number | undefined {
  const proof = opened(engine, sealed, Proof)
  return proof?.succeeds === engine.store.managerId ? proof.term : undefined
}

/** The deployments that have something in a cloud. */
export async function chargesOf({ store: { sql } }: Engine): Promise<DeploymentRecord[]> {
  const uids = new Set((await resources.listLive(sql, { kind: 'network' })).map(({ deployment }) => deployment))
  return (await Promise.all([...uids].map((uid) => deployments.findByUid(sql, uid)))).filter((one) => one !== undefined)
}

/** The former manager's side. A term that is not later than its own only asks. */
export async function heedSuccessor(engine: Engine, term: number): Promise<z.infer<typeof succession>> {
  const { store } = engine
  await yieldTo(engine, term)
  const charges = (await chargesOf(engine)).map(({ uid, id }) => ({ uid, id }))
  return { standing: (await settings.authority(store.sql)).standing, charges: store.vault.seal(charges) }
}

/** Undefined when no manager of this lineage answers there. */
export async function callFormer(engine: Engine, url: string, term: number): Promise<Answer | undefined> {
  try {
    const reply = await nodeTransport()({
      method: 'POST',
      url: new URL(SUCCESSIONS, url),
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ proof: proofOf(engine, term) }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    const { standing, charges } = succession.parse(await json(reply.text))
    // They do not open if it has rotated its key since the snapshot.
    return { isStopped: standing === 'superseded', charges: opened(engine, charges, Charges) ?? [] }
  } catch {
    return undefined
  }
}
