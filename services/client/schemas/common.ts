// What the API takes and gives. The manager validates with these schemas; its clients import only their types.
import { z } from 'zod'
import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'

/** It came from `JSON.parse`, so there is nothing inside to check. */
export const json = z.unknown() as z.ZodType<Json>
export const mapping = z.record(z.string(), z.unknown(), 'expected a mapping') as z.ZodType<JsonObject, JsonObject>

export const time = z.iso.datetime()

export const id = z.string().regex(/^(?!\.+$)[\w.-]{1,256}$/, 'expected up to 256 letters, digits, "-", "." and "_"')

export const name = id.regex(/^[a-z]/i, 'expected a letter first')

export const webUrl = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' })

export const byId = z.object({ id })

export const text = z
  .string()
  .max(256)
  .regex(/^\P{Cc}*$/u, 'expected text on one line')

/** Cloudify's clients send `true`, `"true"` and `"True"`. */
export const flag = z
  .union([z.boolean(), z.stringbool()], 'expected true or false')
  .nullish()
  .transform((value) => value ?? false)

export const visibility = z.enum(['private', 'tenant', 'global'])

export const newVisibility = visibility.nullish().transform((value) => value ?? 'tenant')

export const owned = {
  tenant_name: z.string(),
  created_by: z.string(),
  visibility,
  resource_availability: visibility,
  private_resource: z.boolean(),
}

export const label = z.object({ key: z.string(), value: z.string(), created_at: time, created_by: z.string() })

const newLabel = z.object({ key: id, value: text.min(1) })

/** Cloudify sends `{key, value}` for a blueprint, and `{name: value}` for a deployment. */
export const newLabels = z
  .array(z.record(z.string(), z.unknown()))
  .max(1000)
  .transform((given) =>
    given.flatMap((one): unknown[] =>
      'key' in one && 'value' in one ? [one] : Object.entries(one).map(([key, value]) => ({ key, value })),
    ),
  )
  .pipe(z.array(newLabel))

/** A field that Cloudify has and Slipway lacks is refused, rather than ignored. */
export const unsupported = (why: string): z.ZodOptional<z.ZodType> =>
  z.union([z.null(), z.literal(false)], why).optional()

export type Listed<Item> = {
  items: Item[]
  metadata: { pagination: { total: number; size: number; offset: number }; filtered: null }
}

export const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Listed<Item>> =>
  z.object({
    items: z.array(item),
    metadata: z.object({
      pagination: z.object({ total: z.int(), size: z.int(), offset: z.int() }),
      filtered: z.null(),
    }),
  })

/** A list of Slipway's own, which has no pages. */
export const itemsOf = <Item>(item: z.ZodType<Item>): z.ZodType<{ items: Item[] }> => z.object({ items: z.array(item) })

export const filterRule = z.object({
  key: id,
  values: z.array(text).max(1000).default([]),
  operator: z.string(),
  type: z.enum(['label', 'attribute']),
})

export const failure = z.object({
  message: z.string(),
  error_code: z.string(),
  server_traceback: z.null(),
  details: mapping.optional(),
})

export type Failure = z.infer<typeof failure>
export type FilterRule = z.infer<typeof filterRule>
export type Visibility = z.infer<typeof visibility>
