import { prepared, preparedWrite } from './prepared.ts'
import { type Reach, withinReach } from './reach.ts'
import type { Sql, Tables } from './tables.ts'

export type Label = { key: string; value: string }

/** `owner` is the uid of a blueprint or a deployment. */
export type LabelRecord = Tables['labels']

const ofOwner = prepared((sql, { owner }: { owner: string }) =>
  sql.selectFrom('labels').selectAll().where('owner', '=', owner).orderBy('createdAt').orderBy('position'),
)

/** Oldest first. */
export const of = (sql: Sql, owner: string): Promise<LabelRecord[]> => ofOwner(sql, { owner })

const insert = preparedWrite((tx, rows: LabelRecord[]) =>
  tx
    .insertInto('labels')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
)

type Stamp = Pick<LabelRecord, 'createdBy' | 'createdAt'>

/** Keys are kept in lower case, as Cloudify keeps them. */
export function add(tx: Sql, owner: string, labels: Label[], { createdBy, createdAt }: Stamp): Promise<void> {
  return insert(
    tx,
    labels.map(({ key, value }, position) => ({
      owner,
      key: key.toLowerCase(),
      value,
      createdBy,
      createdAt,
      position,
    })),
  )
}

/** Those that stay keep their age. */
export async function replace(tx: Sql, owner: string, labels: Label[], stamp: Stamp): Promise<void> {
  for (const { key, value } of await of(tx, owner)) {
    if (labels.some((label) => label.key.toLowerCase() === key && label.value === value)) continue
    await tx
      .deleteFrom('labels')
      .where((column) => column.and({ owner, key, value }))
      .execute()
  }
  await add(tx, owner, labels, stamp)
}

export async function clear(tx: Sql, owner: string): Promise<void> {
  await tx.deleteFrom('labels').where('owner', '=', owner).execute()
}

export function inUse(sql: Sql, table: 'blueprints' | 'deployments', reach: Reach): Promise<Label[]> {
  return sql
    .selectFrom('labels')
    .select(['key', 'value'])
    .distinct()
    .where('owner', 'in', sql.selectFrom(table).select('uid').where(withinReach(table, reach)))
    .orderBy('key')
    .orderBy('value')
    .execute()
}
