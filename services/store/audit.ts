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
