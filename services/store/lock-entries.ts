import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import type { Sql } from './tables.ts'

export async function find(sql: Sql, deployment: string, name: string): Promise<Json | undefined> {
  const row = await sql
    .selectFrom('lockEntries')
    .select('value')
    .where('deployment', '=', deployment)
    .where('name', '=', name)
    .executeTakeFirst()
  return row && JSON.parse(row.value)
}

export async function ofDeployment(sql: Sql, deployment: string): Promise<JsonObject> {
  const rows = await sql
    .selectFrom('lockEntries')
    .selectAll()
    .where('deployment', '=', deployment)
    .orderBy('name')
    .execute()
  return Object.fromEntries(rows.map(({ name, value }) => [name, JSON.parse(value)]))
}

/** The first value for a name stands, and is returned. */
export async function pin(tx: Sql, deployment: string, name: string, value: Json): Promise<Json> {
  const row = await tx
    .insertInto('lockEntries')
    .values({ deployment, name, value: JSON.stringify(value) })
    .onConflict((conflict) => conflict.columns(['deployment', 'name']).doUpdateSet({ name }))
    .returning('value')
    .executeTakeFirstOrThrow()
  return JSON.parse(row.value)
}

/** Gives each name its value, whatever it had. */
export async function move(tx: Sql, deployment: string, values: JsonObject): Promise<void> {
  for (const [name, content] of Object.entries(values)) {
    const value = JSON.stringify(content)
    await tx
      .insertInto('lockEntries')
      .values({ deployment, name, value })
      .onConflict((conflict) => conflict.columns(['deployment', 'name']).doUpdateSet({ value }))
      .execute()
  }
}
