import type { Blueprint } from '../../client/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { labels } from '../../store/index.ts'
import { iso } from '../times.ts'

export async function labelViews({ store }: Engine, owner: string): Promise<Blueprint['labels']> {
  const stored = await labels.of(store.sql, owner)
  return stored.map(({ key, value, createdAt, createdBy }) => ({
    key,
    value,
    created_at: iso(createdAt),
    created_by: createdBy,
  }))
}
