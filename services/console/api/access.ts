import { createContext, useContext } from 'react'
import type { Client, User, Visibility } from '../../client/index.ts'

type Owned = { tenant_name: string; created_by: string; visibility: Visibility }

/** Who is looking, and at which tenant. The manager decides; this only keeps useless controls off the page. */
export type Access = {
  client: Client
  user: string
  tenant: string
  tenants: string[]
  isUser: boolean
  isAdmin: boolean
  isSysAdmin: boolean
  mayChange: (thing: Owned) => boolean
  logOut: () => Promise<void>
}

export function rightsOf({ username, role, tenant_roles }: User, tenant: string): Omit<Access, 'client' | 'logOut'> {
  const here = tenant_roles.direct[tenant]
  const [isSysAdmin, isAdmin] = [role === 'sys_admin', here === 'admin']
  const isUser = isAdmin || here === 'user'
  return {
    user: username,
    tenant,
    tenants: Object.keys(tenant_roles.direct).sort(),
    isUser,
    isAdmin,
    isSysAdmin,
    mayChange: ({ tenant_name, visibility }) =>
      isUser && tenant_name === tenant && (visibility !== 'global' || isSysAdmin),
  }
}

export const AccessContext = createContext<Access | undefined>(undefined)

export const useAccess = (): Access => useContext(AccessContext) as Access
