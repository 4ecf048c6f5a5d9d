import type { Compilable, CompiledQuery, QueryResult } from 'kysely'
import type { Sql } from './tables.ts'

// Building a query costs several times what running it does. So the busiest are built once, around stand-ins for their
// values. A builder must therefore only pass its values on, and never look at them.

class StandIn {
  readonly row: number
  readonly field: string

  constructor(row: number, field: string) {
    this.row = row
    this.field = field
  }
}

type Values = Record<string, unknown>

/** Keeps every statement below both databases' limits on parameters. */
const MOST_ROWS = 128

function template<Row extends Values, Result>(
  build: (sql: Sql, rows: Row[]) => Compilable<Result>,
): (sql: Sql, rows: readonly Row[]) => Promise<QueryResult<Result>> {
  const byDialect = new Map<unknown, CompiledQuery<Result>[]>()
  return (sql, rows) => {
    const dialect = sql.getExecutor().adapter.constructor
    const byCount = byDialect.get(dialect) ?? []
    byDialect.set(dialect, byCount)
    const standIns = (row: Row, at: number): Row =>
      Object.fromEntries(Object.keys(row).map((field) => [field, new StandIn(at, field)])) as Row
    const query = (byCount[rows.length] ??= build(sql, rows.map(standIns)).compile())
    const parameters = query.parameters.map((value) =>
      value instanceof StandIn ? rows[value.row]?.[value.field] : value,
    )
    return sql.executeQuery<Result>({ ...query, parameters })
  }
}

export function prepared<Given extends Values, Result>(
  build: (sql: Sql, values: Given) => Compilable<Result>,
): (sql: Sql, values: Given) => Promise<Result[]> {
  const run = template((sql, [values]: Given[]) => build(sql, values as Given))
  return async (sql, values) => (await run(sql, [values])).rows
}

/** Writes any number of rows, in batches whose sizes are powers of two, so that a few statements serve them all. */
export function preparedWrite<Row extends Values>(
  build: (tx: Sql, rows: Row[]) => Compilable,
): (tx: Sql, rows: readonly Row[]) => Promise<void> {
  const run = template(build)
  return async (tx, rows) => {
    for (let start = 0; start < rows.length; ) {
      const size = Math.min(MOST_ROWS, 2 ** Math.floor(Math.log2(rows.length - start)))
      await run(tx, rows.slice(start, start + size))
      start += size
    }
  }
}
