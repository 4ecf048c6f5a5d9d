import { type DeploymentRecord, formatOf, NewerStoreError, type Sql, type Store, settings } from '../store/index.ts'
import type { Engine } from './engine.ts'

export const REASONS = {
  acting: undefined,
  observing:
    'This manager was restored from a snapshot, and only observes. To have it act in place of the former one, run `slipway snapshots take-over`.',
  superseded: 'Another manager has taken over from this one, which changes nothing any more. Use that one.',
}

/** Says so if a later release has migrated the store under this process, which only a shared one allows. */
export async function laterFormatOf({ location }: Store, sql: Sql): Promise<string | undefined> {
  if (location.dialect !== 'postgres') return undefined
  return formatOf(sql).then(
    () => undefined,
    (error: unknown) => (error instanceof NewerStoreError ? error.message : Promise.reject(error)),
  )
}

/** Why this process must change nothing, if it must not. */
export async function reasonToIdle(store: Store, sql: Sql = store.sql): Promise<string | undefined> {
  return (await laterFormatOf(store, sql)) ?? REASONS[(await settings.authority(sql)).standing]
}

/** It has a resource that only another computer can reach, so all its work is for the workers there. */
export const isElsewhere = ({ settings }: Engine, { host }: DeploymentRecord): boolean =>
  Boolean(host) && host !== settings.hostId
