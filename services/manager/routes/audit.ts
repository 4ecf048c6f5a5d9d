import { SLIPWAY_API } from '../../client/paths.ts'
import { auditEntry } from '../../client/schemas/accounts.ts'
import { audit, narrowed } from '../../store/index.ts'
import { timeIn } from '../http/list-query.ts'
import { listRoute } from '../http/reads.ts'
import type { Route } from '../http/route.ts'
import { iso } from '../times.ts'

export const auditRoutes: Route[] = [
  listRoute({
    url: `${SLIPWAY_API}/audit`,
    summary: "List the audit log: the tenant's part, unless one is a system administrator",
    access: 'admin',
    item: auditEntry,
    columns: {
      _search: 'path',
      username: 'username',
      tenant_name: 'tenant',
      method: 'method',
      action: 'action',
      created_at: timeIn('at'),
    },
    page: ({ engine, caller }, _reach, request) =>
      audit.page(engine.store.sql, caller.isSysAdmin ? request : narrowed(request, 'tenant', [caller.tenant])),
    view: ({ at, tenant, subject, ...entry }) => ({
      ...entry,
      created_at: iso(at),
      tenant_name: tenant,
      subject: JSON.parse(subject),
    }),
  }),
]
