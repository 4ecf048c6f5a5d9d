import { insertIfNew } from './insert.ts'
import * as labels from './labels.ts'
import { type Page, type PageRequest, paginate } from './page.ts'
import { prepared } from './prepared.ts'
import { inTenantOrGlobal, ownFirst, type Reach, withinReach } from './reach.ts'
import type { Sql, Tables, Visibility } from './tables.ts'

export type BlueprintRecord = Tables['blueprints']

/** An import from outside the package, as it was when the blueprint was uploaded. */
export type StoredImport = { import: string; digest: string; text: string }

/** False when the id is taken. The outline is the little of the model that a list shows. */
export async function insert(
  tx: Sql,
  record: BlueprintRecord,
  content: { outline: unknown; model: unknown; imports: StoredImport[] },
): Promise<boolean> {
  if (!(await insertIfNew(tx, 'blueprints', record))) return false
  await tx
    .insertInto('blueprintModels')
    .values({
      blueprint: record.uid,
      outline: JSON.stringify(content.outline),
      model: JSON.stringify(content.model),
      imports: JSON.stringify(content.imports),
    })
    .execute()
  return true
}

const named = prepared((sql, { tenant, id }: { tenant: string; id: string }) =>
  sql
    .selectFrom('blueprints')
    .selectAll()
    .where(inTenantOrGlobal('blueprints', 'id', { tenant, id })),
)

/** The tenant's own, or else a global one. */
export async function find(sql: Sql, tenant: string, id: string): Promise<BlueprintRecord | undefined> {
  return ownFirst(await named(sql, { tenant, id }), tenant)
}

export function get(sql: Sql, uid: string): Promise<BlueprintRecord> {
  return sql.selectFrom('blueprints').selectAll().where('uid', '=', uid).executeTakeFirstOrThrow()
}

export function page(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<BlueprintRecord>> {
  const listed = sql.selectFrom('blueprints').selectAll().where(withinReach('blueprints', reach)).as('listed')
  return paginate<BlueprintRecord>(sql.selectFrom(listed), request, ['createdAt', 'uid'])
}

const outlineOf = prepared((sql, { uid }: { uid: string }) =>
  sql.selectFrom('blueprintModels').select('outline').where('blueprint', '=', uid),
)

export async function outline<Outline>(sql: Sql, uid: string): Promise<Outline | undefined> {
  const [row] = await outlineOf(sql, { uid })
  return row && JSON.parse(row.outline)
}

async function part<Part>(sql: Sql, uid: string, name: 'model' | 'imports'): Promise<Part> {
  const row = await sql
    .selectFrom('blueprintModels')
    .select(name)
    .where('blueprint', '=', uid)
    .executeTakeFirstOrThrow()
  return JSON.parse(row[name])
}

export const model = <Model>(sql: Sql, uid: string): Promise<Model> => part(sql, uid, 'model')

export const imports = (sql: Sql, uid: string): Promise<StoredImport[]> => part(sql, uid, 'imports')

export async function setVisibility(tx: Sql, uid: string, visibility: Visibility): Promise<void> {
  await tx.updateTable('blueprints').set({ visibility }).where('uid', '=', uid).execute()
}

export async function remove(tx: Sql, uid: string): Promise<void> {
  await labels.clear(tx, uid)
  await tx.deleteFrom('blueprints').where('uid', '=', uid).execute()
}

/** The blueprints whose outline has this text somewhere, which the caller then looks at more closely. */
export function mentioning(sql: Sql, text: string): Promise<BlueprintRecord[]> {
  return sql
    .selectFrom('blueprints')
    .innerJoin('blueprintModels', 'blueprintModels.blueprint', 'blueprints.uid')
    .selectAll('blueprints')
    .where('outline', 'like', `%${text}%`)
    .execute()
}
