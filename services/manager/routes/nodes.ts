import { z } from 'zod'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { text } from '../../client/schemas/common.ts'
import { node, nodeInstance } from '../../client/schemas/deployments.ts'
import { Deployment } from '../../engine/deployment.ts'
import type { Engine } from '../../engine/engine.ts'
import { found } from '../../engine/refusal.ts'
import {
  deployments,
  EVERYTHING,
  listings,
  narrowed,
  type Page,
  type PageRequest,
  type Reach,
} from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { getRoute, listRoute, pageOf } from '../http/reads.ts'
import type { Route } from '../http/route.ts'
import { instanceView, type NodeRow, nodeView } from '../views/nodes.ts'

/** Nodes have no table: they are read from the plans of the deployments that the request leaves in question. */
async function pageOfNodes({ store, clock }: Engine, reach: Reach, request: PageRequest): Promise<Page<NodeRow>> {
  const rules = request.rules.flatMap((rule) =>
    'column' in rule && rule.column === 'deploymentId' ? [{ ...rule, column: 'id' }] : [],
  )
  const rows: NodeRow[] = []
  for (const record of (await deployments.page(store.sql, reach, { ...EVERYTHING, rules })).items) {
    const deployment = await Deployment.load(store.sql, record)
    for (const planned of deployment.nodes) {
      const { id, type, hostId } = planned
      rows.push({ id, type, hostId, deploymentId: record.id, blueprintId: record.blueprintId, planned, deployment })
    }
    await clock.sleep(0)
  }
  return pageOf(rows, request)
}

export const nodeRoutes: Route[] = [
  listRoute({
    url: `${CLOUDIFY_API}/nodes`,
    summary: 'List nodes',
    access: 'viewer',
    item: node,
    columns: {
      _search: 'id',
      id: 'id',
      node_id: 'id',
      deployment_id: 'deploymentId',
      blueprint_id: 'blueprintId',
      type: 'type',
      host_id: 'hostId',
    },
    page: ({ engine }, reach, request) => pageOfNodes(engine, reach, request),
    view: nodeView,
  }),
  listRoute({
    url: `${CLOUDIFY_API}/node-instances`,
    summary: 'List node instances',
    access: 'viewer',
    item: nodeInstance,
    columns: {
      _search: 'id',
      id: 'id',
      node_id: 'nodeId',
      node_name: 'nodeId',
      deployment_id: 'deploymentId',
      state: 'state',
      tenant_name: 'tenant',
    },
    page: ({ engine }, reach, request) => listings.instances(engine.store.sql, reach, request),
    view: instanceView,
  }),
  getRoute({
    url: `${CLOUDIFY_API}/node-instances/:id`,
    summary: 'Get a node instance',
    access: 'viewer',
    params: z.object({ id: text }),
    item: nodeInstance,
    async read({ engine, caller, params: { id } }) {
      const { items } = await listings.instances(engine.store.sql, reachOf(caller), narrowed(EVERYTHING, 'id', [id]))
      return instanceView(found(items[0], 'Node instance', id))
    },
  }),
]
