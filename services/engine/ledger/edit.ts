import { deployments, type ResourceRecord, resources, type Sql, type Transact } from '../../store/index.ts'
import type { Engine } from '../engine.ts'

/** A transaction on one deployment's ledger. */
export interface Edit {
  readonly tx: Sql
  insert(record: Omit<ResourceRecord, 'revision'>): Promise<ResourceRecord>
  update(record: ResourceRecord, change: Partial<ResourceRecord>): Promise<ResourceRecord>
}

/**
 * Changes rows under the deployment's lock, and once that is committed tells watchers and workers. Work that holds a
 * lease gives its `write`.
 */
export async function editLedger<Result>(
  engine: Engine,
  { deployment, write = engine.store.transaction }: { deployment: string; write?: Transact },
  work: (edit: Edit) => Promise<Result>,
): Promise<Result> {
  const written: ResourceRecord[] = []
  const rescheduled: ResourceRecord[] = []
  const result = await write(async (tx) => {
    const revision = (await deployments.lock(tx, deployment)) ?? 0
    const note = (record: ResourceRecord, dueAt: number | null | undefined): ResourceRecord => {
      written.push(record)
      if (typeof dueAt === 'number') rescheduled.push(record)
      return record
    }
    return work({
      tx,
      async insert(fresh) {
        const record = { ...fresh, revision }
        await resources.insert(tx, record)
        return note(record, fresh.dueAt)
      },
      async update(before, change) {
        const record = { ...before, ...change, revision }
        await resources.update(tx, record)
        return note(record, change.dueAt)
      },
    })
  })

  const { queue, clock } = engine
  if (written.length > 0) queue.publish(`ledger:${deployment}`)
  if (written.some((record) => record.kind === 'cluster')) queue.publish('clusters')
  for (const { kind, key, dueAt } of rescheduled) {
    queue.wake({ lane: kind, id: key }, Math.max(0, (dueAt ?? 0) - clock.now()))
  }
  return result
}
