import { Refusal } from '../../engine/refusal.ts'
import { DEFAULT_TENANT, type Reach, type TenantRole } from '../../store/index.ts'
import type { Principal } from './authenticator.ts'

/**
 * Who may call a route:
 * - `anyone`: with no credentials.
 * - `account`: any user, whatever their tenants.
 * - `viewer`, `user`, `admin`: that role or a higher one, in the request's tenant.
 * - `provider`: as `user`, and also the provider of the deployment in the path.
 * - `sys_admin`: a system administrator.
 */
export type Access = 'anyone' | 'account' | TenantRole | 'provider' | 'sys_admin'

/** A principal, acting in one tenant. */
export type Caller = Principal & { tenant: string }

const RANKS: Record<TenantRole, number> = { viewer: 1, user: 2, admin: 3 }

export const forbidden = (message: string): Refusal => new Refusal('forbidden_error', message)

export function callerOf(principal: Principal, tenantHeader: string | string[] | undefined): Caller {
  // With the spread first, each request's caller would get a new shape, and every read of it would be slow.
  return { tenant: principal.provides?.tenant ?? String(tenantHeader || DEFAULT_TENANT), ...principal }
}

export function hasRole({ roles, tenant }: Caller, least: TenantRole): boolean {
  const role = roles.get(tenant)
  return role !== undefined && RANKS[role] >= RANKS[least]
}

/** `deploymentId` is the one in the request's path, if any. */
export function authorize(caller: Caller, access: Exclude<Access, 'anyone'>, deploymentId: string | undefined): void {
  const { user, tenant, provides } = caller
  if (provides) {
    if (access === 'provider' && provides.deploymentId === deploymentId) return
    throw forbidden(`This token is good only for the resources of cluster '${provides.deploymentId}'.`)
  }
  if (access === 'account') return
  if (access === 'sys_admin') {
    if (caller.isSysAdmin) return
    throw forbidden(`User '${user}' may not do this: it takes a system administrator.`)
  }
  const role = caller.roles.get(tenant)
  if (!role) throw forbidden(`User '${user}' is not in a tenant named '${tenant}'. Choose another with -t.`)
  const least = access === 'provider' ? 'user' : access
  if (!hasRole(caller, least))
    throw forbidden(`User '${user}' is a ${role} in '${tenant}', and this takes the role ${least}.`)
}

/** What the caller may see from within the request's tenant. */
export function reachOf({ user, tenant, roles }: Caller): Reach {
  const role = roles.get(tenant)
  return { user, roles: new Map(role ? [[tenant, role]] : []) }
}
