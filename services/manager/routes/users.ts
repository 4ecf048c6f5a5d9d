import { z } from 'zod'
import type { User } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { newUser, password, user, username, userRole } from '../../client/schemas/accounts.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import { accounts, type Sql, sessions } from '../../store/index.ts'
import { ADMIN } from '../access/admin.ts'
import { changeAccounts } from '../access/changes.ts'
import { authorize } from '../access/guard.ts'
import { hashPassword } from '../access/passwords.ts'
import { timeIn } from '../http/list-query.ts'
import { listRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { iso } from '../times.ts'
import { expandedRoles, withData } from './tenants.ts'

const URL = `${CLOUDIFY_API}/users`

const byName = z.object({ name: username })

async function userView({ engine }: Call, record: accounts.UserRecord, expanded = false): Promise<User> {
  const roles = await accounts.rolesOf(engine.store.sql, record)
  const direct = Object.fromEntries(roles)
  return {
    username: record.name,
    role: record.role,
    tenants: expanded ? expandedRoles(direct) : roles.size,
    tenant_roles: { direct, groups: {} },
    groups: expanded ? [] : 0,
    group_system_roles: {},
    active: true,
    is_locked: false,
    last_login_at: null,
    created_at: iso(record.createdAt),
  }
}

async function shown(call: Call, name: string, expanded = false): Promise<User> {
  return userView(call, found(await accounts.findUser(call.engine.store.sql, name), 'User', name), expanded)
}

function refuseAdmin(name: string): void {
  if (name === ADMIN)
    throw new Refusal('illegal_action_error', `Every manager keeps '${ADMIN}' as a system administrator.`)
}

async function giveRole(tx: Sql, name: string, role: z.infer<typeof userRole>, tenant: string): Promise<void> {
  const isSysAdmin = role === 'sys_admin' || role === 'admin'
  if (!isSysAdmin) refuseAdmin(name)
  await accounts.updateUser(tx, name, { role: isSysAdmin ? 'sys_admin' : 'default' })
  if (role !== 'user' && role !== 'viewer') return
  found(await accounts.findTenant(tx, tenant), 'Tenant', tenant)
  await accounts.setMembership(tx, { username: name, tenant, role })
}

export const userRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List users',
    access: 'sys_admin',
    item: user,
    columns: { _search: 'name', username: 'name', role: 'role', created_at: timeIn('createdAt') },
    page: ({ engine }, _reach, request) => accounts.pageOfUsers(engine.store.sql, request),
    view: (record, call) => userView(call, record, call.query._get_data),
  }),
  route({
    method: 'GET',
    url: `${CLOUDIFY_API}/user`,
    summary: 'Get the caller',
    access: 'account',
    query: withData,
    reply: user,
    handle: (call) => shown(call, call.caller.user, call.query._get_data),
  }),
  route({
    method: 'GET',
    url: `${URL}/:name`,
    summary: 'Get a user: oneself, unless one is a system administrator',
    access: 'account',
    params: byName,
    query: withData,
    reply: user,
    handle(call) {
      if (call.params.name !== call.caller.user) authorize(call.caller, 'sys_admin', undefined)
      return shown(call, call.params.name, call.query._get_data)
    },
  }),
  route({
    method: 'PUT',
    url: URL,
    summary: 'Create a user',
    access: 'sys_admin',
    body: newUser,
    reply: user,
    status: 201,
    async handle(call) {
      const { engine, caller, body } = call
      const record = {
        name: body.username,
        passwordHash: await hashPassword(body.password),
        createdAt: engine.clock.now(),
      }
      await changeAccounts(call, async (tx) => {
        if (!(await accounts.insertUser(tx, { ...record, role: 'default' })))
          throw new Refusal('conflict_error', `User '${record.name}' exists already.`)
        await giveRole(tx, record.name, body.role, caller.tenant)
      })
      return shown(call, record.name)
    },
  }),
  route({
    method: 'POST',
    url: `${URL}/:name`,
    summary: "Set a user's password or role",
    access: 'account',
    params: byName,
    body: z
      .object({ password: password.optional(), role: userRole.optional() })
      .refine((given) => !given.password !== !given.role, 'expected a password or a role'),
    reply: user,
    async handle(call) {
      const {
        caller,
        params: { name },
        body,
      } = call
      if (name !== caller.user || body.role) authorize(caller, 'sys_admin', undefined)
      const passwordHash = body.password && (await hashPassword(body.password))
      await changeAccounts(call, async (tx) => {
        found(await accounts.findUser(tx, name), 'User', name)
        if (passwordHash) {
          await accounts.updateUser(tx, name, { passwordHash })
          await sessions.endAllOf(tx, name)
        }
        if (body.role) await giveRole(tx, name, body.role, caller.tenant)
      })
      return shown(call, name)
    },
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:name`,
    summary: 'Delete a user',
    access: 'sys_admin',
    params: byName,
    reply: user,
    async handle(call) {
      const { name } = call.params
      refuseAdmin(name)
      const view = await shown(call, name)
      await changeAccounts(call, (tx) => accounts.removeUser(tx, name, `${name} (deleted)`))
      return view
    },
  }),
]
