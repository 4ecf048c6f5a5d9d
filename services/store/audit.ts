import { type Page, type PageRequest, paginate } from './page.ts'
import { prepared } from './prepared.ts'
import type { Sql, Tables } from './tables.ts'

export type AuditEntry = Tables['auditEntries']

export const begin = prepared((tx, entry: AuditEntry) => tx.insertInto('auditEntries').values(entry))

export const conclude = prepared((tx, { id, status }: { id: string; status: number }) =>
  tx.updateTable('auditEntries').set({ status }).where('id', '=', id),
)

export function page(sql: Sql, request: PageRequest): Promise<Page<AuditEntry>> {
  return paginate<AuditEntry>(sql.selectFrom('auditEntries as listed'), request, ['at', 'id'])
}

/** Says whether there may be more. */
export async function forgetOlder(tx: Sql, time: number, most: number): Promise<boolean> {
  const old = tx.selectFrom('auditEntries').select('id').where('at', '<', time).limit(most)
  const { numDeletedRows } = await tx.deleteFrom('auditEntries').where('id', 'in', old).executeTakeFirstOrThrow()
  return Number(numDeletedRows) === most
}
