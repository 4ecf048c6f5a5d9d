import { type Page, type PageRequest, paginate } from './page.ts'
import type { Sql, Tables } from './tables.ts'

export type BlueprintRecord = Tables['blueprints']

/** An import from outside the package, as it was when the blueprint was uploaded. */
export type StoredImport = { import: string; digest: string; text: string }

/** False when the id is taken. */
export async function insert(
  tx: Sql,
  record: BlueprintRecord,
  content: { model: unknown; imports: StoredImport[] },
): Promise<boolean> {
  const inserted = await tx
    .insertInto('blueprints')
    .values(record)
    .onConflict((conflict) => conflict.doNothing())
    .returning('uid')
    .executeTakeFirst()
  if (!inserted) return false
  await tx
    .insertInto('blueprintModels')
    .values({ blueprint: record.uid, model: JSON.stringify(content.model), imports: JSON.stringify(content.imports) })
    .execute()
  return true
}

export function find(sql: Sql, tenant: string, id: string): Promise<BlueprintRecord | undefined> {
  return sql.selectFrom('blueprints').selectAll().where('tenant', '=', tenant).where('id', '=', id).executeTakeFirst()
}

export function get(sql: Sql, uid: string): Promise<BlueprintRecord> {
  return sql.selectFrom('blueprints').selectAll().where('uid', '=', uid).executeTakeFirstOrThrow()
}

export function page(sql: Sql, tenant: string, request: PageRequest): Promise<Page<BlueprintRecord>> {
  const listed = sql.selectFrom('blueprints').selectAll().where('tenant', '=', tenant).as('listed')
  return paginate<BlueprintRecord>(sql.selectFrom(listed), request, ['id'])
}

export async function model<Model>(sql: Sql, uid: string): Promise<Model> {
  const row = await sql
    .selectFrom('blueprintModels')
    .select('model')
    .where('blueprint', '=', uid)
    .executeTakeFirstOrThrow()
  return JSON.parse(row.model)
}

export async function imports(sql: Sql, uid: string): Promise<StoredImport[]> {
  const row = await sql
    .selectFrom('blueprintModels')
    .select('imports')
    .where('blueprint', '=', uid)
    .executeTakeFirstOrThrow()
  return JSON.parse(row.imports)
}

export async function remove(tx: Sql, uid: string): Promise<void> {
  await tx.deleteFrom('blueprints').where('uid', '=', uid).execute()
}
