import type { Resource, ResourceRequest } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, deployments, type ResourceRecord, resources, settings } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { changes } from '../queue/changes.ts'
import { Refusal } from '../refusal.ts'
import { isBeingRestored, isStanding } from './clusters.ts'
import { type Edit, editLedger } from './edit.ts'
import { release, want } from './intents.ts'
import { cloudIdOf, describe, getRecordOf, PROVIDER, toResource, userOf } from './records.ts'

const PARENT_KINDS: Partial<Record<Resource['kind'], Resource['kind']>> = {
  machine: 'pool',
  route: 'machine',
  volume: 'network',
  snapshot: 'network',
  attachment: 'volume',
  load_balancer: 'network',
  address: 'network',
}

/** `key` names the resource that is to be changed, and `adopt` the cloud's id of one to use as it is. */
export type ProviderRequest = Omit<ResourceRequest, 'spec'> & { spec: object; key?: string | undefined; adopt?: string }

/** Changes the ledger for a deployment's provider, which is heard only while its cluster stands. */
function asProvider(
  engine: Engine,
  deployment: DeploymentRecord,
  work: (edit: Edit) => Promise<ResourceRecord>,
): Promise<Resource> {
  return editLedger(engine, { deployment: deployment.uid }, async (edit) => {
    const clusters = await resources.listLive(edit.tx, { deployment: deployment.uid, kind: 'cluster' })
    if (!clusters.some(isStanding)) {
      throw new Refusal('conflict_error', `Deployment '${deployment.id}' has no cluster, or it is being uninstalled.`)
    }
    if (clusters.some(isBeingRestored))
      throw new Refusal('conflict_error', `The cluster of '${deployment.id}' is being restored.`)
    return toResource(await work(edit))
  })
}

export function requestResource(
  engine: Engine,
  deployment: DeploymentRecord,
  { key, adopt, ...asked }: ProviderRequest,
): Promise<Resource> {
  const request = asked as ResourceRequest
  return asProvider(engine, deployment, async (edit) => {
    const parent = await getRecordOf(edit.tx, deployment.uid, request.parent ?? '')
    const expected = PARENT_KINDS[request.kind]
    if (parent.kind !== expected) {
      throw new Refusal(
        'bad_parameters_error',
        `The parent of ${describe(request)} must be a ${expected}, not a ${parent.kind}.`,
      )
    }
    const cloudId = adopt && (await cloudIdBehind(edit, deployment, adopt))
    const record = await want(engine, edit, { deployment, owner: PROVIDER, request, adopt: cloudId })
    if (key !== undefined && key !== record.key) throw new Refusal('conflict_error', `The ${describe(record)} is gone.`)
    await refuseBadReference(edit, deployment, record)
    return record
  })
}

/** A cluster that is attached again still knows its disks by the keys that an earlier deployment gave them. */
async function cloudIdBehind({ tx }: Edit, { tenant }: DeploymentRecord, handle: string): Promise<string> {
  const former = await resources.find(tx, handle)
  return (former?.tenant === tenant && former.phase === 'deleted' && cloudIdOf(former)) || handle
}

/** In the transaction that a release takes too, so neither a source nor an address can go from under its user. */
async function refuseBadReference(edit: Edit, deployment: DeploymentRecord, record: ResourceRecord): Promise<void> {
  const key = record.spec.reservation ?? (record.state === null ? record.spec.source : undefined)
  if (typeof key !== 'string') return
  const used = await getRecordOf(edit.tx, deployment.uid, key)
  const refuse = (why: string): never => {
    throw new Refusal('conflict_error', `The ${describe(record)} cannot use ${describe(used)}, which ${why}.`)
  }
  if (used.phase === 'deleting' || used.phase === 'deleted') refuse(`is ${used.phase}`)
  if (used.parent !== record.parent) refuse('is in another network')
  const rival = (await balancersAt(edit, used)).find((other) => other.key !== record.key)
  if (rival) refuse(`is in use by ${userOf(rival)}`)
}

async function balancersAt({ tx }: Edit, { kind, key, deployment }: ResourceRecord): Promise<ResourceRecord[]> {
  if (kind !== 'address') return []
  const balancers = await resources.listLive(tx, { deployment, kind: 'load_balancer' })
  return balancers.filter(({ spec }) => spec.reservation === key)
}

export function releaseResource(engine: Engine, deployment: DeploymentRecord, key: string): Promise<Resource> {
  return asProvider(engine, deployment, async (edit) => {
    const record = await getRecordOf(edit.tx, deployment.uid, key)
    if (record.owner !== PROVIDER) {
      throw new Refusal(
        'forbidden_error',
        `The ${describe(record)} belongs to ${record.owner}. Only a workflow removes it.`,
      )
    }
    const [user] = await balancersAt(edit, record)
    if (user) throw new Refusal('conflict_error', `The address is in use by ${userOf(user)}. Delete that first.`)
    return release(engine, edit, record)
  })
}

export function requestCheck(engine: Engine, deployment: DeploymentRecord, key: string): Promise<Resource> {
  return asProvider(engine, deployment, async (edit) => {
    const record = await getRecordOf(edit.tx, deployment.uid, key)
    if (record.phase !== 'ready' || record.checkWanted) return record
    return edit.update(record, { checkWanted: true, dueAt: engine.clock.now() })
  })
}

/** Every live resource, then each change. An empty update now and then shows that the line is alive. */
export async function* watchResources(
  engine: Engine,
  uid: string,
  signal: AbortSignal,
): AsyncIterable<{ complete: boolean; resources: Resource[]; term?: number }> {
  const { sql } = engine.store
  let seen: number | undefined
  for await (const _ of changes(engine, `ledger:${uid}`, signal)) {
    // Read before the rows: a change in between is then sent twice, rather than never.
    const revision = (await deployments.findByUid(sql, uid))?.ledgerRevision
    if (revision === undefined) return
    const records = await (seen === undefined
      ? resources.listLive(sql, { deployment: uid })
      : resources.changedSince(sql, uid, seen))
    const { term = 0 } = seen === undefined ? await settings.authority(sql) : {}
    yield { complete: seen === undefined, resources: records.map(toResource), ...(term > 0 && { term }) }
    seen = revision
  }
}
