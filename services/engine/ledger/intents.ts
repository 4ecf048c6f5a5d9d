import { isDeepStrictEqual } from 'node:util'
import type { JsonObject, Recipe, ResourceRequest } from '../../../plugins/sdk/index.ts'
import { type CloudReference, type DeploymentRecord, type ResourceRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { newKey } from '../random.ts'
import { Refusal } from '../refusal.ts'
import type { Edit } from './edit.ts'
import { describe, holdsData, PROVIDER } from './records.ts'

export type Wish = {
  deployment: DeploymentRecord
  owner: string
  request: ResourceRequest
  /** For a resource with no parent. */
  cloud?: CloudReference
  /** The cloud's id of something to adopt. */
  adopt?: string | undefined
}

const dueNow = (engine: Engine, owner: string): { dueAt?: number } =>
  owner === PROVIDER ? { dueAt: engine.clock.now() } : {}

/** Records that a resource is wanted, or is wanted differently. Nothing reaches a cloud before this is committed. */
export async function want(engine: Engine, edit: Edit, wish: Wish): Promise<ResourceRecord> {
  const { deployment, request } = wish
  const cloud = await cloudFor(edit, wish)
  const [live] = await resources.listLive(edit.tx, {
    deployment: deployment.uid,
    kind: request.kind,
    name: request.name,
  })
  const spec = { ...(request.spec as JsonObject), ...(await recipeFor(edit, request, live)) }
  if (live) {
    refuseClash(live, wish)
    if (!isDeepStrictEqual(live.cloud, cloud)) await moveCloud(edit, live, cloud)
    if (live.kind === 'pool' && live.spec.image !== spec.image) await keepImages(edit, live)
    const isSame = isDeepStrictEqual([live.spec, live.cloud], [spec, cloud])
    const isCurrent = isSame && (live.phase === 'ready' || live.phase === 'pending')
    return isCurrent ? live : wantAgain(engine, edit, { ...live, cloud, spec })
  }
  return edit.insert(newRecord(engine, wish, cloud, spec))
}

export function newRecord(
  engine: Engine,
  wish: Wish,
  cloud: CloudReference,
  spec: JsonObject,
): Omit<ResourceRecord, 'revision'> {
  const { deployment, owner, request } = wish
  return {
    key: newKey(engine.random),
    tenant: deployment.tenant,
    deployment: deployment.uid,
    deploymentId: deployment.id,
    kind: request.kind,
    name: request.name,
    owner,
    parent: request.parent,
    subject: request.subject ?? null,
    cloud,
    spec,
    state: wish.adopt === undefined ? null : { id: wish.adopt },
    failure: null,
    phase: 'pending',
    adopted: wish.adopt !== undefined,
    generation: 1,
    attempts: 0,
    calling: false,
    trustedAt: 0,
    suspectSince: null,
    checkWanted: false,
    dueAt: null,
    ...dueNow(engine, owner),
    createdAt: engine.clock.now(),
  }
}

/** Has a live resource brought to its spec again. One that was lost is made anew, unless it held a cluster's data. */
export function wantAgain(engine: Engine, edit: Edit, record: ResourceRecord): Promise<ResourceRecord> {
  const isReplaceable = !record.adopted && !(record.owner === PROVIDER && holdsData(record))
  return edit.update(record, {
    phase: 'pending',
    generation: record.generation + 1,
    attempts: 0,
    failure: null,
    ...(record.phase === 'lost' && isReplaceable && { state: null }),
    ...dueNow(engine, record.owner),
  })
}

/** Records that a resource is no longer wanted. There is no way back from this. */
export async function release(engine: Engine, edit: Edit, record: ResourceRecord): Promise<ResourceRecord> {
  if (record.phase === 'deleting' || record.phase === 'deleted') return record
  for (const route of await resources.listLive(edit.tx, { parent: record.key, kind: 'route' })) {
    await release(engine, edit, route)
  }
  return edit.update(record, {
    phase: 'deleting',
    generation: record.generation + 1,
    attempts: 0,
    failure: null,
    ...dueNow(engine, record.owner),
  })
}

/** A pool's machine is made from what its pool had when it was first asked for. */
async function recipeFor(
  { tx }: Edit,
  { kind, parent }: ResourceRequest,
  live: ResourceRecord | undefined,
): Promise<Partial<Recipe>> {
  const pool = kind === 'machine' && parent !== null ? await resources.find(tx, parent) : undefined
  if (pool?.kind !== 'pool') return {}
  const { image, kubernetesVersion, build } = (live?.spec ?? pool.state?.recipe ?? {}) as Partial<Recipe>
  return { ...(image && { image }), ...(build && { kubernetesVersion, build }) }
}

/** The machines of an earlier release have no recipe, and their pool is about to forget their image. */
async function keepImages(edit: Edit, pool: ResourceRecord): Promise<void> {
  for (const machine of await resources.listLive(edit.tx, { parent: pool.key })) {
    if (!machine.spec.image) await edit.update(machine, { spec: { ...machine.spec, image: pool.spec.image ?? null } })
  }
}

async function cloudFor({ tx }: Edit, { deployment, request, cloud }: Wish): Promise<CloudReference> {
  if (request.parent === null) {
    if (cloud) return cloud
    throw new Refusal('bad_parameters_error', `The ${describe(request)} needs a parent, or a cloud to be made on.`)
  }
  const parent = await resources.find(tx, request.parent)
  if (parent?.deployment !== deployment.uid) {
    throw new Refusal('not_found_error', `The parent of ${describe(request)}, ${request.parent}, was not found.`)
  }
  if (parent.phase === 'deleting' || parent.phase === 'deleted') {
    throw new Refusal(
      'conflict_error',
      `The ${describe(request)} cannot be made: ${describe(parent)} is ${parent.phase}.`,
    )
  }
  return parent.cloud
}

function refuseClash(live: ResourceRecord, { owner, request, adopt }: Wish): void {
  const clashes: [boolean, string][] = [
    [live.phase === 'deleting', 'is still being deleted'],
    [live.owner !== owner, `belongs to ${live.owner}`],
    [live.parent !== request.parent, 'has another parent'],
    [live.subject?.uid !== request.subject?.uid, 'serves another object'],
    [live.adopted !== (adopt !== undefined), live.adopted ? 'was adopted' : 'was made by Slipway'],
  ]
  const clash = clashes.find(([applies]) => applies)
  if (clash) throw new Refusal('conflict_error', `The name is taken: ${describe(live)} ${clash[1]}.`)
}

/** New settings, such as another secret's name, hold for everything that stands on the resource. */
async function moveCloud(edit: Edit, record: ResourceRecord, cloud: CloudReference): Promise<void> {
  if (record.cloud.iaas !== cloud.iaas) {
    throw new Refusal(
      'conflict_error',
      `The ${describe(record)} is on ${record.cloud.iaas}, and cannot move to ${cloud.iaas}.`,
    )
  }
  await edit.update(record, { cloud })
  for (const child of await resources.listLive(edit.tx, { parent: record.key })) await moveCloud(edit, child, cloud)
}
