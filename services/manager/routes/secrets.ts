import { z } from 'zod'
import type { Secret } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { name, visibility } from '../../client/schemas/common.ts'
import { newSecret, openSecret, rotation, secret, secretChange } from '../../client/schemas/secrets.ts'
import { Refusal } from '../../engine/refusal.ts'
import { secrets } from '../../store/index.ts'
import { forbidden, hasRole } from '../access/guard.ts'
import { changeable, isKeeper, refuseGlobal, refuseVisibility, seen, widen } from '../access/ownership.ts'
import { flagIn, OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, listRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { rotateKey } from '../keys.ts'
import { iso } from '../times.ts'
import { ownership } from '../views/ownership.ts'

const URL = `${CLOUDIFY_API}/secrets`

const byKey = z.object({ key: name })

type SecretCall = Call<z.infer<typeof byKey>>

const secretView = (record: secrets.SecretRecord): Secret => ({
  key: record.key,
  is_hidden_value: record.hidden === 1,
  schema: null,
  provider_name: null,
  created_at: iso(record.createdAt),
  updated_at: iso(record.updatedAt),
  ...ownership(record),
})

async function seenSecret({ engine, caller, params: { key } }: SecretCall): Promise<secrets.SecretRecord> {
  return seen(caller, await secrets.find(engine.store.sql, caller.tenant, key), 'Secret', key)
}

async function changeableSecret(call: SecretCall): Promise<secrets.SecretRecord> {
  const record = changeable(call.caller, await seenSecret(call))
  if (!record.hidden || isKeeper(call.caller, record)) return record
  throw forbidden(`Secret '${record.key}' is hidden. Only its creator or an admin may change it.`)
}

async function change(call: SecretCall, given: z.infer<typeof secretChange>): Promise<Secret> {
  const { engine, caller } = call
  const before = await changeableSecret(call)
  const hidden = given.is_hidden_value ?? before.hidden === 1
  if (hidden && !isKeeper(caller, before)) throw forbidden(`Only its creator or an admin may hide '${before.key}'.`)
  const after: secrets.SecretRecord = {
    ...before,
    sealed: given.value === undefined || given.value === null ? before.sealed : engine.store.vault.seal(given.value),
    hidden: hidden ? 1 : 0,
    visibility: given.visibility ?? before.visibility,
    updatedAt: engine.clock.now(),
  }
  refuseVisibility(caller, before, after.visibility)
  await widen(engine, after.key, (tx) => secrets.put(tx, after, true))
  return secretView(after)
}

export const secretRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List secrets, without their values',
    access: 'viewer',
    item: secret,
    columns: {
      _search: 'key',
      key: 'key',
      is_hidden_value: flagIn('hidden'),
      created_at: timeIn('createdAt'),
      updated_at: timeIn('updatedAt'),
      ...OWNER_COLUMNS,
    },
    page: ({ engine }, reach, request) => secrets.page(engine.store.sql, reach, request),
    view: secretView,
  }),
  getRoute({
    url: `${URL}/:key`,
    summary: 'Read a secret',
    access: 'viewer',
    audited: true,
    params: byKey,
    item: openSecret,
    async read(call) {
      const record = await seenSecret(call)
      const mayRead = hasRole(call.caller, 'user') && (!record.hidden || isKeeper(call.caller, record))
      return { ...secretView(record), value: mayRead ? call.engine.store.vault.open(record.sealed) : '' }
    },
  }),
  route({
    method: 'PUT',
    url: `${URL}/:key`,
    summary: 'Create a secret',
    access: 'user',
    params: byKey,
    body: newSecret,
    reply: secret,
    async handle(call) {
      const { engine, caller, params, body } = call
      const { store, clock } = engine
      refuseGlobal(caller, body.visibility)
      const record: secrets.SecretRecord = {
        tenant: caller.tenant,
        key: params.key,
        sealed: store.vault.seal(body.value),
        hidden: body.is_hidden_value ? 1 : 0,
        visibility: body.visibility,
        createdBy: caller.user,
        createdAt: clock.now(),
        updatedAt: clock.now(),
      }
      if (await store.transaction((tx) => secrets.put(tx, record, false))) return secretView(record)
      if (body.update_if_exists)
        return change(call, { value: body.value, is_hidden_value: body.is_hidden_value || undefined })
      throw new Refusal(
        'conflict_error',
        `Secret '${params.key}' exists already. Update it, or pass --update-if-exists.`,
      )
    },
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:key`,
    summary: 'Change a secret',
    access: 'user',
    params: byKey,
    body: secretChange,
    reply: secret,
    handle: (call) => change(call, call.body),
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:key/set-visibility`,
    summary: "Widen a secret's visibility",
    access: 'user',
    params: byKey,
    body: z.object({ visibility }),
    reply: secret,
    handle: (call) => change(call, call.body),
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:key`,
    summary: 'Delete a secret',
    access: 'user',
    params: byKey,
    reply: secret,
    async handle(call) {
      const record = await changeableSecret(call)
      await call.engine.store.transaction((tx) => secrets.remove(tx, record.tenant, record.key))
      return secretView(record)
    },
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/key-rotations`,
    summary: 'Rotate the key that seals secrets',
    access: 'sys_admin',
    reply: rotation,
    handle: ({ engine, manager }) => rotateKey(engine, manager.keySource),
  }),
]
