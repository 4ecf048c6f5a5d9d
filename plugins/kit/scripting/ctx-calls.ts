import { z } from 'zod'
import type { Json, JsonObject } from '../../sdk/index.ts'
import { isMapping } from '../json.ts'
import { put } from './ctx-paths.ts'
import type { Session } from './session.ts'

// What the Python module asks for. It holds runtime properties itself, and sends what has changed.

type Call = (given: unknown, session: Session) => Promise<Json | undefined | void>

function call<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (given: z.infer<z.ZodObject<Shape>>, session: Session) => ReturnType<Call> | Awaited<ReturnType<Call>>,
): Call {
  const schema = z.object(shape)
  return async (given, session) => run(schema.parse(given), session)
}

const text = z.string()
/** It has been read as JSON already. */
const json = z.custom<Json>()
const mapping = z.custom<JsonObject>(isMapping)

const Outcome = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('return'), value: json }),
  z.object({ kind: z.literal('abort'), message: text }),
  z.object({ kind: z.literal('retry'), message: text, afterSeconds: z.number().min(0).nullable() }),
])

export const CALLS: Record<string, Call> = {
  begin: call({}, (_given, { facts, inputs, workdir, context: { instance, relationship } }) => ({
    facts,
    inputs,
    workdir,
    subjects: Object.fromEntries(Object.entries(relationship ?? { self: instance }).map(([end, { id }]) => [end, id])),
  })),
  settings: call({}, async (_given, { context }) => context.occasion.settings()),
  node: call({ id: text }, ({ id }, session) => session.nodeOf(session.context.instanceOf(id))),
  instance: call({ id: text, refresh: z.boolean() }, async ({ id, refresh }, session) => {
    if (refresh) session.context.refresh(id)
    const instance = session.context.instanceOf(id)
    const relationships = instance.targets.map(({ id, relationshipHierarchy }) => ({
      target: id,
      type: relationshipHierarchy.at(-1) ?? null,
      type_hierarchy: relationshipHierarchy,
    }))
    return { ...(await session.instanceOf(instance)), relationships }
  }),
  change: call({ id: text, changed: mapping, removed: z.array(text) }, ({ id, changed, removed }, session) => {
    session.countWrite(changed)
    const { runtimeProperties } = session.context.instanceOf(id)
    for (const name of removed) delete runtimeProperties[name]
    for (const [name, value] of Object.entries(changed)) put(runtimeProperties, name, value)
  }),
  save: call({}, (_given, { context }) => context.save()),
  log: call(
    { level: z.enum(['debug', 'info', 'warning', 'error']), message: text },
    ({ level, message }, { context }) => context.log(level, message),
  ),
  read: call({ path: text, variables: mapping.nullable() }, async ({ path, variables }, session) =>
    (await (variables ? session.rendered(path, variables) : session.resource(path))).toString('base64'),
  ),
  list: call({ path: text }, async ({ path }, session) => (await session.resourcesIn(path)).files),
  conclude: call({ outcome: Outcome }, ({ outcome }, session) => session.conclude(outcome)),

  secret: call({ name: text }, async ({ name }, { context }) => (await context.tenancy.secrets.get(name)) ?? null),
  put_secret: call({ name: text, value: json, hidden: z.boolean(), replace: z.boolean() }, (secret, { context }) => {
    context.conceal(secret.value)
    return context.tenancy.secrets.put(secret)
  }),
  remove_secret: call({ name: text }, ({ name }, { context }) => context.tenancy.secrets.remove(name)),
  deployment: call({ id: text }, async ({ id }, { context }) => (await context.tenancy.deployments.find(id)) ?? null),
  instances: call({ id: text }, ({ id }, { context }) => context.tenancy.deployments.instances(id)),
}
