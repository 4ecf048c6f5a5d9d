import { hash, randomBytes } from 'node:crypto'
import type { Engine } from '../../engine/engine.ts'
import { type Sql, tokens } from '../../store/index.ts'

type Grant = Pick<tokens.TokenRecord, 'username' | 'deployment' | 'description' | 'expiresAt'>

export async function issueToken(
  { store, clock }: Engine,
  grant: Grant,
): Promise<tokens.TokenRecord & { value: string }> {
  const [id, secret] = [randomBytes(6).toString('hex'), randomBytes(32).toString('hex')]
  // The secret is random and long, so a fast hash keeps it as well as a slow one would.
  const record = { ...grant, id, secretHash: hash('sha256', secret), createdAt: clock.now() }
  await store.transaction((tx) => tokens.insert(tx, record))
  return { ...record, value: `ctok-${id}-${secret}` }
}

export async function findToken(sql: Sql, value: string): Promise<tokens.TokenRecord | undefined> {
  const [, id, secret = ''] = /^ctok-(\w+)-(\w+)$/.exec(value) ?? []
  const record = id === undefined ? undefined : await tokens.find(sql, id)
  return record?.secretHash === hash('sha256', secret) ? record : undefined
}
