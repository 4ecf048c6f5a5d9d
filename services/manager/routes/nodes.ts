import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Node, NodeInstance } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { text } from '../../client/schemas/common.ts'
import { node, nodeInstance } from '../../client/schemas/deployments.ts'
import type { Operations, Node as PlannedNode } from '../../dsl/index.ts'
import { Deployment, type Placement } from '../../engine/deployment.ts'
import type { Engine } from '../../engine/engine.ts'
import { found } from '../../engine/refusal.ts'
import { hideSealed } from '../../engine/secrecy.ts'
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
import { getRoute, listRoute, ownership, pageOf } from '../http/reads.ts'
import type { Route } from '../http/route.ts'
import { plainly } from './blueprint-view.ts'

function operationViews(operations: Operations): JsonObject {
  return Object.fromEntries(
    Object.entries(operations).map(([name, { plugin, task, inputs, executor, maxRetries, retryInterval, timeout }]) => [
      name,
      {
        plugin,
        operation: task,
        inputs: plainly(inputs),
        executor,
        max_retries: maxRetries ?? null,
        retry_interval: retryInterval ?? null,
        timeout: timeout ?? null,
      },
    ]),
  )
}

type NodeRow = Pick<PlannedNode, 'id' | 'type' | 'hostId'> & {
  deploymentId: string
  blueprintId: string
  planned: PlannedNode
  deployment: Deployment
}

function nodeView({ planned, deployment }: NodeRow): Node {
  const { id, type, scaling } = planned
  const count = deployment.plan.counts[id] ?? scaling.default
  const actual = deployment.instancesOf(id).length
  return {
    id,
    deployment_id: deployment.record.id,
    blueprint_id: deployment.record.blueprintId,
    host_id: planned.hostId ?? null,
    type,
    type_hierarchy: planned.typeHierarchy,
    properties: plainly(planned.properties),
    operations: operationViews(planned.operations),
    relationships: planned.relationships.map((relationship) => ({
      type: relationship.type,
      type_hierarchy: relationship.typeHierarchy,
      target_id: relationship.target,
      properties: plainly(relationship.properties),
      source_operations: operationViews(relationship.sourceOperations),
      target_operations: operationViews(relationship.targetOperations),
    })),
    number_of_instances: count,
    planned_number_of_instances: count,
    deploy_number_of_instances: scaling.default,
    min_number_of_instances: scaling.min,
    max_number_of_instances: scaling.max,
    actual_number_of_instances: actual,
    actual_planned_number_of_instances: actual,
    ...ownership(deployment.record),
  }
}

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

function instanceView(row: listings.ListedInstance): NodeInstance {
  const { hostId, index, relationships, scalingGroups }: Placement = JSON.parse(row.placement)
  return {
    id: row.id,
    node_id: row.nodeId,
    deployment_id: row.deploymentId,
    host_id: hostId ?? null,
    index,
    state: row.state,
    version: row.version,
    runtime_properties: hideSealed(JSON.parse(row.runtimeProperties)),
    system_properties: hideSealed(JSON.parse(row.systemProperties)),
    relationships: relationships.map(({ type, target, targetId }) => ({
      type,
      target_id: targetId,
      target_name: target,
    })),
    scaling_groups: scalingGroups,
    ...ownership({ ...row, createdBy: row.deploymentCreator }),
  }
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
