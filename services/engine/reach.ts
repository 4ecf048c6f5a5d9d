import { accounts, type Reach, type Sql } from '../store/index.ts'
import type { Caller } from './engine.ts'

/** What a user may see from within one tenant. One who has left it still counts as a member, for what they deployed. */
export async function reachOf(sql: Sql, { tenant, user }: Caller): Promise<Reach> {
  const account = await accounts.findUser(sql, user)
  const role = account && (await accounts.rolesOf(sql, account)).get(tenant)
  return { user, roles: new Map([[tenant, role ?? 'user']]) }
}
