import { z } from 'zod'
import { flag, json, newVisibility, owned, time, unsupported, visibility } from './common.ts'

export const secret = z.object({
  key: z.string(),
  is_hidden_value: z.boolean(),
  schema: z.null(),
  provider_name: z.null(),
  created_at: time,
  updated_at: time,
  ...owned,
})

/** The value is empty for a reader who may not see it. */
export const openSecret = secret.extend({ value: json })

const value = json.refine((given) => given !== undefined && given !== null, 'expected text, a list or a mapping')

/** `cfy secrets create --dict` and `--list` send one. Anything finer is refused, since nothing would enforce it. */
const schema = z.strictObject({ type: z.enum(['string', 'object', 'array', 'number', 'integer', 'boolean']) })

export const newSecret = z.object({
  value,
  update_if_exists: flag,
  is_hidden_value: flag,
  visibility: newVisibility,
  schema: schema.nullish(),
  provider: unsupported('Slipway has no secrets providers'),
})

export const secretChange = z.object({
  value: value.nullish(),
  is_hidden_value: z.boolean().nullish(),
  visibility: visibility.nullish(),
})

export const rotation = z.object({ key_id: z.string(), resealed: z.int() })

export type Secret = z.infer<typeof secret>
export type OpenSecret = z.infer<typeof openSecret>
export type NewSecret = z.input<typeof newSecret>
export type SecretChange = z.input<typeof secretChange>
export type Rotation = z.infer<typeof rotation>
