export type Dialect = 'sqlite' | 'postgres'

/** Where the two databases' statements differ. */
export type Wording = {
  /** The binary type. */
  bytes: string
  /** Keeps a table's rows in its key's own index, so that a commit writes one page for it and not two. */
  byKey: string
}

export const WORDINGS: Record<Dialect, Wording> = {
  sqlite: { bytes: 'blob', byKey: 'without rowid' },
  postgres: { bytes: 'bytea', byKey: '' },
}
