import { z } from 'zod'
import { flag, time } from './common.ts'

/** A backup of the whole store, as a file in the home of the manager that was asked. */
export const snapshot = z.object({ id: z.string(), created_at: time, size: z.int(), status: z.literal('created') })

export const restoration = z.object({
  /** The text of the former manager's secret.key. Left out, this manager's own key must be the same. */
  key: z.string().max(10_000).nullish(),
})

export const restored = z.object({ id: z.string(), deployments: z.array(z.string()), interrupted: z.array(z.string()) })

export const authority = z.object({ standing: z.enum(['acting', 'observing', 'superseded']), term: z.int() })

/** `charges` is sealed: only the successor learns which deployments the former manager has. */
export const succession = authority.pick({ standing: true }).extend({ charges: z.string() })

export const newTakeover = z.object({
  /** Where the former manager is, if that is not where it last said that it listened. */
  former_url: z.url({ protocol: /^https?$/ }).nullish(),
  /** Goes on although a cluster or a cloud does not answer. */
  force: flag,
})

const finding = z.object({ deployment: z.string(), kind: z.string(), name: z.string() })

export const takeover = z.object({
  /** The former manager has said that it has stopped. */
  is_former_stopped: z.boolean(),
  /** What was made since the snapshot, and is in the ledger now. */
  adopted: z.array(finding),
  /** What carries the manager's tags, and that no cluster knows. `name` is its cloud's id. It is left as it is. */
  unknown: z.array(finding),
  warnings: z.array(z.string()),
})

export type Snapshot = z.infer<typeof snapshot>
export type Restored = z.infer<typeof restored>
export type Authority = z.infer<typeof authority>
export type NewTakeover = z.input<typeof newTakeover>
export type Takeover = z.infer<typeof takeover>
