import type { Resource, ResourceKey } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources, type Sql } from '../../store/index.ts'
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

/** Another deployment's is "not found". */
export async function getRecordOf(sql: Sql, deployment: string, key: string): Promise<ResourceRecord> {
  const record = await resources.find(sql, key)
  return found(record?.deployment === deployment ? record : undefined, 'Resource', key)
}
