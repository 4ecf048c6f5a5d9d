import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'

// `-p name=value` sends text, whatever the parameter's type.

function fromJsonText(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value
  try {
    return JSON.parse(value)
  } catch {
    return value
  }
}

export const flag = (byDefault: boolean): z.ZodType<boolean> =>
  z.union([z.boolean(), z.stringbool()], 'expected true or false').default(byDefault)

export const integer = z.union(
  [
    z.int(),
    z
      .string()
      .regex(/^[+-]?\d+$/)
      .transform(Number),
  ],
  'expected a whole number',
)

export const text = z.string('expected a name')

/** One name, or a list. */
export const names: z.ZodType<string[]> = z
  .preprocess(
    fromJsonText,
    z.union([z.array(text), text.transform((name) => [name])], 'expected a name or a list of names'),
  )
  .default([])

export const mapping: z.ZodType<JsonObject> = z
  .preprocess(fromJsonText, z.record(z.string(), z.json(), 'expected a mapping'))
  .default({})

export const filters = { node_ids: names, node_instance_ids: names, type_names: names }

/** Cloudify's own definitions use null and '' for "not given". */
export const onlyGiven = (parameters: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(parameters).filter(([, value]) => value !== null && value !== ''))
