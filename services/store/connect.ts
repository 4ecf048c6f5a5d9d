import {
  CamelCasePlugin,
  Kysely,
  PostgresDialect,
  sql as raw,
  SqliteDialect,
  type SqliteStatement,
  type Dialect as Driver,
} from 'kysely'
import type { Dialect } from './migrations/wording.ts'
import type { Sql, Tables } from './tables.ts'

export type Location = { dialect: 'sqlite'; file: string } | { dialect: 'postgres'; url: string }

/** Filters and lists of ids make the set of statements endless. */
const MOST_STATEMENTS = 500

export async function connect(location: Location): Promise<{ sql: Sql; dialect: Dialect }> {
  const driver = location.dialect === 'sqlite' ? await sqlite(location.file) : await postgres(location.url)
  return { sql: new Kysely<Tables>({ dialect: driver, plugins: [new CamelCasePlugin()] }), dialect: location.dialect }
}

async function sqlite(file: string): Promise<Driver> {
  const { default: Database } = await import('better-sqlite3')
  const database = new Database(file)
  database.pragma('journal_mode = WAL')
  // A reopened WAL database falls back to NORMAL, which can lose a commit when the power fails.
  database.pragma('synchronous = FULL')
  database.pragma('foreign_keys = ON')

  const statements = new Map<string, SqliteStatement>()
  function prepare(text: string): SqliteStatement {
    // SQLite rolls back by itself on a full disk, and the failure of a second rollback would hide the cause.
    if (text === 'rollback' && !database.inTransaction) return prepare('select 1')
    if (statements.size > MOST_STATEMENTS) statements.clear()
    const statement = statements.get(text) ?? database.prepare(text)
    statements.set(text, statement)
    return statement
  }
  return new SqliteDialect({ database: { prepare, close: () => database.close() } })
}

async function postgres(url: string): Promise<Driver> {
  const { Pool, TypeOverrides, types } = await import('pg')
  const parsers = new TypeOverrides()
  parsers.setTypeParser(types.builtins.INT8, Number)
  const pool = new Pool({
    connectionString: url,
    types: parsers,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    // A worker that freezes inside a transaction must not keep its rows locked against its successor.
    idle_in_transaction_session_timeout: 10_000,
  })
  // A broken connection also fails its next query, which is where it is handled. Unheard, it would end the process.
  const ignore = (): void => {}
  pool.on('error', ignore)
  pool.on('connect', (client) => client.on('error', ignore))
  return new PostgresDialect({ pool })
}

/** For a transaction that rightly leaves PostgreSQL waiting, as while a backup is compressed. */
export async function allowPauses(tx: Sql, dialect: Dialect): Promise<void> {
  if (dialect === 'postgres') await raw`set local idle_in_transaction_session_timeout = 0`.execute(tx)
}
