import type { ClusterSpec, Json, JsonObject, Recipe } from '../../../plugins/sdk/index.ts'
import { asCall, type Node, nodesOf, type Plan } from '../../dsl/index.ts'
import type { ResourceRecord } from '../../store/index.ts'
import { modelOf } from '../blueprints.ts'
import { isAttachedCluster, machineKeysOf, noCluster } from '../ledger/clusters.ts'
import { isWanted } from '../ledger/records.ts'
import { surveyLock } from '../lock/survey.ts'
import { Refusal } from '../refusal.ts'
import { clusterNodeIn, refuseIf, runningVersion, skewFault, versionDeclaredBy } from './kubernetes-version.ts'
import { blueprintOf, planUpdate, type Target, type Update, withMoves } from './update-plan.ts'
import type { Situation } from './workflow.ts'

export type Wish = Target & { kubernetes_version?: string | undefined; replace_control_plane: boolean }

export type Upgrade = Update & {
  /** The cluster's instance. */
  cluster: string
  isAttached: boolean
  from: string
  to: string
  /** The instances of the control plane's machines that are replaced, for another image. */
  controlPlane: string[]
  /** The names of the pools' machines that are replaced, as far as can be told beforehand. */
  workers: string[]
}

const VERSION_ENTRY = 'version/kubernetes'
/** A new release's name alone changes no machine. */
const HARMLESS = ['agent-release']

export function clusterAmong(live: ResourceRecord[], { deployment }: Situation): ResourceRecord {
  const cluster = live.find(({ kind, phase }) => kind === 'cluster' && phase !== 'deleting')
  if (cluster) return cluster
  throw noCluster(deployment.record.id)
}

/** The pools' machines that were not made from what their pool would make one from now. */
export function staleMachines(live: ResourceRecord[]): ResourceRecord[] {
  const recipes = new Map(
    live.filter(({ kind }) => kind === 'pool').map(({ key, state }) => [key, state?.recipe as Recipe | undefined]),
  )
  return live
    .filter(
      ({ kind, parent, spec }) =>
        kind === 'machine' &&
        recipes.has(parent ?? '') &&
        (!spec.build || spec.build !== recipes.get(parent ?? '')?.build),
    )
    .filter(isWanted)
}

/** A version that the blueprint takes from an input is set there. One that it leaves open is the lock's alone. */
async function targetFor(situation: Situation, cluster: ResourceRecord, wish: Wish): Promise<Target> {
  const { engine, deployment } = situation
  const { kubernetes_version: version } = wish
  if (!version) return wish
  const declared = versionDeclaredBy(clusterNodeIn((await planUpdate(situation, wish)).plan, deployment, cluster))
  if (declared === undefined || declared === version) return wish
  const { nodeId } = deployment.instance(cluster.owner)
  const written: Json | undefined = nodesOf(await modelOf(engine, (await blueprintOf(situation, wish)).uid)).find(
    ({ id }) => id === nodeId,
  )?.properties.kubernetes_version
  const { name, args: argument } = asCall(written ?? null) ?? {}
  if (name === 'get_input' && typeof argument === 'string')
    return { ...wish, inputs: { ...wish.inputs, [argument]: version } }
  throw new Refusal(
    'illegal_action_error',
    `The blueprint itself gives ${nodeId} the kubernetes_version ${declared}. Change it there, upload that, and name it with -b.`,
  )
}

const membersOf = (cluster: ResourceRecord, live: ResourceRecord[]): ResourceRecord[] =>
  live.filter(({ key }) => machineKeysOf(cluster.spec as ClusterSpec).includes(key))

/** The instances of the control plane's machines whose image is not the one that the lock is to have. */
function datedMembers(situation: Situation, live: ResourceRecord[], plan: Plan, lock: JsonObject): string[] {
  const nodes = new Map(nodesOf(plan).map((node) => [node.id, node]))
  return membersOf(clusterAmong(live, situation), live).flatMap(({ owner, parent, spec, adopted }) => {
    const image = nodes.get(situation.deployment.instance(owner).nodeId)?.properties.image
    const wanted = typeof image === 'string' && lock[`image/${live.find(({ key }) => key === parent)?.name}/${image}`]
    return !adopted && wanted && wanted !== spec.image ? [owner] : []
  })
}

function workersToReplace(
  { deployment }: Situation,
  live: ResourceRecord[],
  { moves = [], changes }: Update,
): string[] {
  const rebuilt = new Set([
    ...moves.filter(({ name }) => !HARMLESS.includes(name)).flatMap(({ nodes }) => nodes),
    ...changes
      .filter(({ properties }) => properties.some(({ property }) => property === 'image'))
      .map(({ node }) => node),
  ])
  const pools = new Set(
    live
      .filter(({ kind, owner }) => kind === 'pool' && rebuilt.has(deployment.instance(owner).nodeId))
      .map(({ key }) => key),
  )
  const ofThose = live.filter(({ parent }) => pools.has(parent ?? '')).filter(isWanted)
  return [...new Set([...staleMachines(live), ...ofThose].map(({ name }) => name))]
}

export async function planUpgrade(situation: Situation, wish: Wish, isPreview: boolean): Promise<Upgrade> {
  const { engine, deployment } = situation
  const live = await situation.liveResources()
  const cluster = clusterAmong(live, situation)
  const isAttached = isAttachedCluster(cluster)
  const members = membersOf(cluster, live)
  const memberNodes = new Set(members.map(({ owner }) => deployment.instance(owner).nodeId))
  const isOurs = ({ id }: Node, property: string): boolean => property === 'image' && memberNodes.has(id)
  const update = await planUpdate(situation, await targetFor(situation, cluster, wish), isOurs)

  const from = runningVersion(cluster)
  const to =
    versionDeclaredBy(clusterNodeIn(update.plan, deployment, cluster)) ??
    wish.kubernetes_version ??
    (cluster.spec as ClusterSpec).kubernetesVersion
  if (!isAttached) refuseIf(skewFault(deployment, live, from, to))

  const subject = { engine, deployment, plan: update.plan, isPreview }
  const { moves, warnings, locked } = await surveyLock(subject, {
    plugins: ['core'],
    asks: ({ movedBy }) => movedBy !== 'choice',
  })
  const pools = live.filter(({ kind }) => kind === 'pool')
  const nodes = [cluster, ...pools].map(({ owner }) => deployment.instance(owner).nodeId)
  if ([from, cluster.spec.kubernetesVersion, locked[VERSION_ENTRY] ?? to].some((version) => version !== to))
    moves.unshift({ name: VERSION_ENTRY, locked: from, upstream: to, movedBy: 'choice', nodes })
  const planned = withMoves(situation, update, { moves, warnings })

  const dated = datedMembers(situation, live, planned.plan, { ...locked, ...planned.lock })
  const canReplace = members.length >= 3
  if (dated.length > 0 && wish.replace_control_plane && !canReplace)
    refuseIf(
      'A control plane needs three machines for one to be replaced. Nothing was changed. Raise control_plane_count first.',
    )
  if (dated.length > 0 && !wish.replace_control_plane)
    planned.warnings?.push(
      `The control plane is upgraded in place, and keeps its machine image.${canReplace ? ' To replace its machines, add --replace-control-plane.' : ''}`,
    )

  return {
    ...planned,
    cluster: cluster.owner,
    isAttached,
    from,
    to,
    controlPlane: wish.replace_control_plane ? dated : [],
    workers: workersToReplace(situation, live, planned),
  }
}
