import type { Sql, Tables } from './tables.ts'

/** Its content is a blob that is held under its id. */
export type EtcdSnapshotRecord = Tables['etcdSnapshots']

export async function insert(tx: Sql, snapshot: EtcdSnapshotRecord): Promise<void> {
  await tx.insertInto('etcdSnapshots').values(snapshot).execute()
}

/** The newest first. */
export function ofDeployment(sql: Sql, deployment: string): Promise<EtcdSnapshotRecord[]> {
  return sql
    .selectFrom('etcdSnapshots')
    .selectAll()
    .where('deployment', '=', deployment)
    .orderBy('at', 'desc')
    .execute()
}

export async function remove(tx: Sql, id: string): Promise<void> {
  await tx.deleteFrom('etcdSnapshots').where('id', '=', id).execute()
}
