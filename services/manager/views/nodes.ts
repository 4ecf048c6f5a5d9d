import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Node, NodeInstance } from '../../client/index.ts'
import type { Operations, Node as PlannedNode } from '../../dsl/index.ts'
import { Deployment, type Placement } from '../../engine/deployment.ts'
import { hideSealed } from '../../engine/secrecy.ts'
import { listings } from '../../store/index.ts'
import { plainly } from './blueprints.ts'
import { ownership } from './ownership.ts'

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

export type NodeRow = Pick<PlannedNode, 'id' | 'type' | 'hostId'> & {
  deploymentId: string
  blueprintId: string
  planned: PlannedNode
  deployment: Deployment
}

export function nodeView({ planned, deployment }: NodeRow): Node {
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

export function instanceView(row: listings.ListedInstance): NodeInstance {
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
