import { mapping } from '../../client/schemas/common.ts'
import { openApiDocument } from '../http/openapi.ts'
import { harmless, type Route, route } from '../http/route.ts'
import { auditRoutes } from './audit.ts'
import { blueprintRoutes } from './blueprints.ts'
import { clusterRoutes } from './clusters.ts'
import { deploymentRoutes } from './deployments.ts'
import { eventRoutes } from './events.ts'
import { executionRoutes } from './executions.ts'
import { labelRoutes } from './labels.ts'
import { ledgerRoutes } from './ledger.ts'
import { nodeRoutes } from './nodes.ts'
import { packageRoutes } from './packages.ts'
import { planRoutes } from './plans.ts'
import { pluginRoutes } from './plugins.ts'
import { probeRoutes } from './probes.ts'
import { secretRoutes } from './secrets.ts'
import { sessionRoutes } from './sessions.ts'
import { snapshotRoutes } from './snapshots.ts'
import { systemRoutes } from './system.ts'
import { tenantRoutes } from './tenants.ts'
import { tokenRoutes } from './tokens.ts'
import { updateRoutes } from './updates.ts'
import { userRoutes } from './users.ts'

let document: ReturnType<typeof openApiDocument> | undefined

export const ROUTES: readonly Route[] = [
  ...systemRoutes,
  ...probeRoutes,
  ...blueprintRoutes,
  ...packageRoutes,
  ...planRoutes,
  ...deploymentRoutes,
  ...updateRoutes,
  ...labelRoutes,
  ...executionRoutes,
  ...eventRoutes,
  ...nodeRoutes,
  // A cloud's credential may have changed since a snapshot, and a takeover needs it.
  ...harmless(secretRoutes),
  ...pluginRoutes,
  ...tenantRoutes,
  ...userRoutes,
  ...harmless([...tokenRoutes, ...sessionRoutes, ...snapshotRoutes]),
  ...auditRoutes,
  ...ledgerRoutes,
  ...clusterRoutes,
  route({
    method: 'GET',
    url: '/openapi.json',
    summary: 'Describe this API',
    access: 'anyone',
    reply: mapping,
    handle: async ({ manager }) => (document ??= openApiDocument(ROUTES, manager.version)),
  }),
]
