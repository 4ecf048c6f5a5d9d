import { ENTRIES, parseManifests, putAgent, putGuest, putScripts } from '../kit/bootstrap/index.ts'
import { entryOf, resolveTag, tagsIn } from '../kit/kubernetes/containers/index.ts'
import { type BinaryName, DEFAULT_VERSIONS } from '../kit/toolchain/index.ts'
import type { Json, Pin, PlannedNode, Resource, Survey } from '../sdk/index.ts'
import { areNeighbours, compareVersions, FIRST_VERSION, VERSION } from '../sdk/release.ts'
import { readManifests } from './drivers/manifests.ts'
import { METRICS_SERVER } from './drivers/metrics-server.ts'
import { imageEntryOf } from './operations/node.ts'
import { isOfKind } from './resources.ts'

/** Never an earlier one, which is what an older Slipway, or one on an older Node, would have. */
function version(name: string, latest: string, movedBy: Pin['movedBy']): Pin {
  const resolve = async (locked: Json | undefined): Promise<string | undefined> => {
    if (typeof locked !== 'string') return undefined
    // etcd's data survives only a step to the next minor version.
    const isSafe = !name.startsWith('etcd') || areNeighbours(locked, latest)
    return isSafe && compareVersions(locked, latest) < 0 ? latest : locked
  }
  return { name: ENTRIES.version(name), resolve, movedBy, isInPlace: true }
}

const binary = (name: BinaryName, movedBy: Pin['movedBy']): Pin => version(name, DEFAULT_VERSIONS[name], movedBy)

/** What comes with Slipway itself. */
async function ownParts(
  parts: Record<string, () => Promise<string>>,
  movedBy: Pin['movedBy'],
  survey: Survey,
): Promise<Pin[]> {
  const locked = (await survey.lock.get<string>(ENTRIES.agentRelease)) ?? FIRST_VERSION
  if (compareVersions(locked, VERSION) > 0) return []
  return Object.entries(parts).map(([name, resolve]) => ({ name, resolve, movedBy, isInPlace: true }))
}

function image({ properties }: PlannedNode, row: Resource, survey: Survey): Pin[] {
  const { image: name } = properties
  const network = survey.resources.find(({ key }) => key === row.parent)
  if (typeof name !== 'string' || !network || row.adopted) return []
  const resolve = async (): Promise<string> =>
    (await survey.cloudOf(network.key)).catalog.resolveImage(name, survey.signal)
  return [{ name: imageEntryOf(network, name), resolve, movedBy: 'refresh', isInPlace: row.kind === 'pool' }]
}

async function ofPool(pool: Resource<'pool'>, survey: Survey): Promise<Pin[]> {
  const { blobs } = survey
  const { guest } = await survey.cloudOf(pool.key)
  const parts = {
    [ENTRIES.agent]: () => putAgent(blobs),
    [ENTRIES.agentRelease]: async () => VERSION,
    [ENTRIES.bootstrap]: () => putScripts(blobs),
    ...(guest && { [ENTRIES.guest(pool.cloud)]: () => putGuest(guest, blobs) }),
  }
  return [binary('node', 'refresh'), ...(await ownParts(parts, 'refresh', survey))]
}

async function ofCluster({ spec }: Resource<'cluster'>, survey: Survey): Promise<Pin[]> {
  if (spec.attached) return []
  const { blobs, signal } = survey
  const addOn = spec.metricsServer ? await readManifests('metrics-server') : undefined
  const parts = {
    [ENTRIES.bootstrap]: () => putScripts(blobs),
    ...(addOn && { [METRICS_SERVER]: () => blobs.put(addOn) }),
  }
  const container = (tag: string): Pin => ({
    name: entryOf(tag),
    resolve: () => resolveTag(tag, { mirrors: spec.registryMirrors ?? {}, logins: {}, signal }),
    movedBy: 'upgrade',
    isInPlace: true,
  })
  return [
    version('kubernetes', DEFAULT_VERSIONS.kubelet, 'choice'),
    ...(['etcd', 'etcdctl', 'coredns'] as const).map((name) => binary(name, 'upgrade')),
    ...(await ownParts(parts, 'upgrade', survey)),
    ...(addOn ? tagsIn(parseManifests(addOn)).map(container) : []),
  ]
}

export async function pinsOf(node: PlannedNode, survey: Survey): Promise<Pin[]> {
  const owners = new Set(survey.instancesOf(node.id).map(({ id }) => id))
  const rows = survey.resources.filter(({ owner }) => owners.has(owner))
  const [machine, pool, cluster] = [
    rows.find(isOfKind('machine')),
    rows.find(isOfKind('pool')),
    rows.find(isOfKind('cluster')),
  ]
  if (pool) return [...image(node, pool, survey), ...(await ofPool(pool, survey))]
  if (cluster) return ofCluster(cluster, survey)
  return machine ? image(node, machine, survey) : []
}
