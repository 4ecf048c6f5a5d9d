import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Tenant } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { membership, tenant, tenantRole } from '../../client/schemas/accounts.ts'
import { flag, name } from '../../client/schemas/common.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import { accounts, DEFAULT_TENANT, narrowed, type Sql } from '../../store/index.ts'
import { changeAccounts } from '../access/changes.ts'
import { timeIn } from '../http/list-query.ts'
import { listRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'

const URL = `${CLOUDIFY_API}/tenants`

const byName = z.object({ name })

export const withData = z.object({ _get_data: flag })

/** Roles by name, as Cloudify gives them with `_get_data`. */
export const expandedRoles = (roles: Record<string, string>): JsonObject =>
  Object.fromEntries(Object.entries(roles).map(([name, role]) => [name, { 'tenant-role': role, roles: [role] }]))

/** Who else is in a tenant is for its admins to know. */
async function tenantView({ engine, caller }: Call, name: string, expanded = false): Promise<Tenant> {
  const members = await accounts.memberships(engine.store.sql, { tenant: name })
  if (!expanded) return { name, users: members.length, groups: 0 }
  const known = members.filter(({ username }) => caller.roles.get(name) === 'admin' || username === caller.user)
  const direct = Object.fromEntries(known.map(({ username, role }) => [username, role]))
  return { name, users: expandedRoles(direct), groups: {}, user_roles: { direct, groups: {} } }
}

async function refuseUnknown(tx: Sql, { username, tenant_name }: z.infer<typeof membership>): Promise<void> {
  found(await accounts.findUser(tx, username), 'User', username)
  found(await accounts.findTenant(tx, tenant_name), 'Tenant', tenant_name)
}

export const tenantRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: "List the caller's tenants",
    access: 'account',
    item: tenant,
    columns: { _search: 'name', name: 'name', created_at: timeIn('createdAt') },
    page({ engine, caller }, _reach, request) {
      // No tenant has an empty name, and SQL has no empty list.
      return accounts.pageOfTenants(engine.store.sql, narrowed(request, 'name', ['', ...caller.roles.keys()]))
    },
    view: (record, call) => tenantView(call, record.name, call.query._get_data),
  }),
  route({
    method: 'GET',
    url: `${URL}/:name`,
    summary: 'Get a tenant',
    access: 'account',
    params: byName,
    query: withData,
    reply: tenant,
    handle(call) {
      found(call.caller.roles.get(call.params.name), 'Tenant', call.params.name)
      return tenantView(call, call.params.name, call.query._get_data)
    },
  }),
  route({
    method: 'POST',
    url: `${URL}/:name`,
    summary: 'Create a tenant',
    access: 'sys_admin',
    params: z.object({ name: name.refine((given) => given !== 'users', "'users' is the name of a route") }),
    reply: tenant,
    status: 201,
    async handle(call) {
      const record = { name: call.params.name, createdAt: call.engine.clock.now() }
      if (await changeAccounts(call, (tx) => accounts.insertTenant(tx, record))) return tenantView(call, record.name)
      throw new Refusal('conflict_error', `Tenant '${record.name}' exists already.`)
    },
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:name`,
    summary: 'Delete a tenant',
    access: 'sys_admin',
    params: byName,
    reply: tenant,
    async handle(call) {
      const { name } = call.params
      if (name === DEFAULT_TENANT) throw new Refusal('illegal_action_error', `Every manager keeps '${name}'.`)
      await changeAccounts(call, async (tx) => {
        found(await accounts.findTenant(tx, name), 'Tenant', name)
        const contents = await accounts.contentsOf(tx, name)
        if (contents.length > 0)
          throw new Refusal(
            'dependent_exists_error',
            `Tenant '${name}' still has ${contents.join(', ')}. Delete them first.`,
          )
        await accounts.removeTenant(tx, name)
      })
      return tenantView(call, name)
    },
  }),
  ...(['PUT', 'PATCH'] as const).map((method) =>
    route({
      method,
      url: `${URL}/users`,
      summary: 'Give a user a role in a tenant',
      access: 'sys_admin',
      body: membership.extend({ role: tenantRole.nullish() }),
      reply: tenant,
      async handle(call) {
        const { username, tenant_name, role } = call.body
        await changeAccounts(call, async (tx) => {
          await refuseUnknown(tx, call.body)
          await accounts.setMembership(tx, { username, tenant: tenant_name, role: role ?? 'user' })
        })
        return tenantView(call, tenant_name)
      },
    }),
  ),
  route({
    method: 'DELETE',
    url: `${URL}/users`,
    summary: 'Take a user out of a tenant',
    access: 'sys_admin',
    body: membership,
    reply: tenant,
    async handle(call) {
      const { username, tenant_name } = call.body
      await changeAccounts(call, async (tx) => {
        await refuseUnknown(tx, call.body)
        await accounts.removeMembership(tx, username, tenant_name)
      })
      return tenantView(call, tenant_name)
    },
  }),
]
