import type { Sql } from './tables.ts'

export interface HomeLock {
  release(): void
}

/**
 * Makes this process the only one on an SQLite store, or returns undefined. The lock is SQLite's own, on a file of its
 * own: it works on every system, and ends with the process however that ends.
 */
export async function lockFile(file: string, patienceMs: number): Promise<HomeLock | undefined> {
  const { default: Database } = await import('better-sqlite3')
  const database = new Database(file, { timeout: patienceMs })
  try {
    database.pragma('journal_mode = MEMORY')
    database.exec('begin exclusive')
    return { release: () => database.close() }
  } catch (error) {
    database.close()
    if (Object(error).code === 'SQLITE_BUSY') return undefined
    throw error
  }
}

/** For the only process on a store: whoever else it names is dead, and their work need not wait for leases to end. */
export async function forgetWorkers(tx: Sql): Promise<void> {
  await tx.deleteFrom('workers').execute()
}
