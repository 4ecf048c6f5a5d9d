import type { z } from 'zod'
import { isMapping } from '../kit/json.ts'
import { validate } from '../kit/validate.ts'
import { type Json, type JsonObject, type Operation, type OperationContext, PluginError } from '../sdk/index.ts'

/** A task whose result is nothing. */
export const task =
  (work: (inputs: JsonObject, context: OperationContext) => Promise<unknown>): Operation['run'] =>
  (inputs, context) =>
    work(inputs, context).then(() => null)

/** Cloudify's types give null and empty text for what is left out. */
function withoutBlanks(value: Json, depth: number): Json {
  if (depth === 0 || !isMapping(value)) return value
  const given = Object.entries(value).filter(([, part]) => part !== null && part !== '')
  return Object.fromEntries(given.map(([name, part]) => [name, withoutBlanks(part, depth - 1)]))
}

/** An operation's inputs stand in for the node's properties of the same name. */
export async function settingsOf<Settings>(
  schema: z.ZodType<Settings>,
  inputs: JsonObject,
  { instance }: OperationContext,
): Promise<Settings> {
  const given = { ...(await instance.properties()), ...inputs }
  return validate(schema, withoutBlanks(given, 3), `properties of ${instance.node.id}`)
}

/** For a node's first operation. */
export async function refuseOtherManager({ instance }: OperationContext): Promise<void> {
  const { host } = Object((await instance.properties()).client)
  if (!host || host === 'localhost' || host === '127.0.0.1') return
  throw new PluginError(
    'invalid',
    'Its `client` names another manager, and Slipway works only with its own deployments.',
  )
}
