import { insertIfNew } from './insert.ts'
import type { Sql, Tables } from './tables.ts'

/** A ServiceAccount that was made for a user in a deployment's cluster. */
export type ClusterAccount = Tables['clusterAccounts']

export async function insert(tx: Sql, account: ClusterAccount): Promise<void> {
  await insertIfNew(tx, 'clusterAccounts', account)
}

export function ofDeployment(sql: Sql, deployment: string): Promise<ClusterAccount[]> {
  return sql.selectFrom('clusterAccounts').selectAll().where('deployment', '=', deployment).execute()
}

export async function remove(tx: Sql, { deployment, name }: ClusterAccount): Promise<void> {
  await tx.deleteFrom('clusterAccounts').where('deployment', '=', deployment).where('name', '=', name).execute()
}
