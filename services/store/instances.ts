import type { JsonObject } from '../../plugins/sdk/index.ts'
import { preparedWrite } from './prepared.ts'
import { batches, type Sql, type Tables } from './tables.ts'

export type InstanceState =
  | 'uninitialized'
  | 'initializing'
  | 'creating'
  | 'created'
  | 'configuring'
  | 'configured'
  | 'starting'
  | 'started'
  | 'stopping'
  | 'stopped'
  | 'deleting'
  | 'deleted'

export type InstanceRecord<Placement = unknown> = {
  id: string
  nodeId: string
  /** Its host, groups and relationships, as planned. */
  placement: Placement
  state: InstanceState
  /** A property that holds a secret is sealed. */
  runtimeProperties: JsonObject
  systemProperties: JsonObject
  version: number
}

function decode<Placement>(row: Tables['instances']): InstanceRecord<Placement> {
  return {
    id: row.id,
    nodeId: row.nodeId,
    placement: JSON.parse(row.placement),
    state: row.state as InstanceState,
    runtimeProperties: JSON.parse(row.runtimeProperties),
    systemProperties: JSON.parse(row.systemProperties),
    version: row.version,
  }
}

export async function ofDeployment<Placement>(sql: Sql, deployment: string): Promise<InstanceRecord<Placement>[]> {
  const rows = await sql
    .selectFrom('instances')
    .selectAll()
    .where('deployment', '=', deployment)
    .orderBy('id')
    .execute()
  return rows.map(decode<Placement>)
}

const upsert = preparedWrite((tx, rows: Tables['instances'][]) =>
  tx
    .insertInto('instances')
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(['deployment', 'id']).doUpdateSet((column) => ({
        placement: column.ref('excluded.placement'),
        state: column.ref('excluded.state'),
        runtimeProperties: column.ref('excluded.runtimeProperties'),
        systemProperties: column.ref('excluded.systemProperties'),
        version: column.ref('excluded.version'),
      })),
    ),
)

/** Inserts or replaces. */
export function save(tx: Sql, deployment: string, instances: readonly InstanceRecord[]): Promise<void> {
  const rows = instances.map((instance) => ({
    deployment,
    id: instance.id,
    nodeId: instance.nodeId,
    placement: JSON.stringify(instance.placement),
    state: instance.state,
    runtimeProperties: JSON.stringify(instance.runtimeProperties),
    systemProperties: JSON.stringify(instance.systemProperties),
    version: instance.version,
  }))
  return upsert(tx, rows)
}

export async function remove(tx: Sql, deployment: string, ids: readonly string[]): Promise<void> {
  for (const batch of batches(ids)) {
    await tx.deleteFrom('instances').where('deployment', '=', deployment).where('id', 'in', batch).execute()
  }
}

/** The states that a deployment's instances are in. */
export async function states(sql: Sql, deployment: string): Promise<InstanceState[]> {
  const rows = await sql
    .selectFrom('instances')
    .select('state')
    .distinct()
    .where('deployment', '=', deployment)
    .execute()
  return rows.map((row) => row.state as InstanceState)
}
