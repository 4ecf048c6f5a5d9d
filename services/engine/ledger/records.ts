import type { ClusterSpec, Resource, ResourceKey } from '../../../plugins/sdk/index.ts'
import { deployments, type ResourceRecord, resources, type Sql, type Transact } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { found } from '../refusal.ts'

/** The owner of what Kubernetes asked for. The queue carries these out; the rest move only in executions. */
export const PROVIDER = 'provider'

export const isUnsettled = ({ phase }: ResourceRecord): boolean => phase === 'pending' || phase === 'deleting'

export const isWanted = ({ phase }: ResourceRecord): boolean => phase === 'pending' || phase === 'ready'

export const holdsData = ({ kind }: Pick<ResourceRecord, 'kind'>): boolean => kind === 'volume' || kind === 'snapshot'

export const cloudIdOf = ({ state }: ResourceRecord): string | undefined =>
  typeof state?.id === 'string' ? state.id : undefined

export const describe = ({ kind, name }: Pick<ResourceRecord, 'kind' | 'name'>): string =>
  `${kind.replace('_', ' ')} ${name}`

/** What a person knows it by. */
export const userOf = ({ subject, owner }: ResourceRecord): string =>
  subject ? `${subject.kind} ${[subject.namespace, subject.name].filter(Boolean).join('/')}` : owner

export function toResource(record: ResourceRecord): Resource {
  const { key, kind, name, owner, parent, subject, spec, phase, state, failure, revision } = record
  return {
    key,
    kind,
    name,
    deployment: record.deploymentId,
    owner,
    parent,
    ...(subject && { subject }),
    cloud: record.cloud.iaas,
    spec,
    phase,
    state,
    failure,
    ...(record.checkWanted && { checking: true }),
    adopted: record.adopted,
    createdAt: new Date(record.createdAt).toISOString(),
    revision,
  } as Resource
}

export function keyOf(engine: Engine, record: ResourceRecord, cloudId?: string): ResourceKey {
  return {
    id: record.key,
    owner: { manager: engine.store.managerId, deployment: record.deployment },
    ...(record.subject && { subject: record.subject.uid }),
    ...(cloudId !== undefined && { cloudId }),
  }
}

export async function getRecord(sql: Sql, key: string): Promise<ResourceRecord> {
  return found(await resources.find(sql, key), 'Resource', key)
}

/** A transaction on one deployment's ledger. */
export interface Edit {
  readonly tx: Sql
  insert(record: Omit<ResourceRecord, 'revision'>): Promise<ResourceRecord>
  update(record: ResourceRecord, change: Partial<ResourceRecord>): Promise<ResourceRecord>
}

/** Changes rows under the deployment's lock, and once that is committed tells watchers and workers. */
export async function editLedger<Result>(
  engine: Engine,
  { deployment, write }: { deployment: string; write: Transact },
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

/** The keys of the machines that a control plane runs on. */
export const machineKeysOf = (spec: ClusterSpec): string[] =>
  spec.attached ? [] : [spec.controlPlane, ...(spec.peers ?? [])]

/** A cluster that someone else built. It outlives its deployment, and so do its disks. */
export const isAttachedCluster = ({ kind, spec }: ResourceRecord): boolean => kind === 'cluster' && 'attached' in spec

/** Its nodes and its Kubernetes do not agree yet, so no provider may act on either. */
export const isBeingRestored = ({ spec, state }: ResourceRecord): boolean =>
  spec.restore !== undefined && Object(spec.restore).at !== state?.restoredAt
