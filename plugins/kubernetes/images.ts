import { ClusterApi } from '../kit/bootstrap/cluster-api.ts'
import {
  type Digests,
  entryOf,
  lockTags,
  loginsFor,
  type Mirrors,
  resolveTag,
  tagsIn,
  unresolved,
  withDigests,
} from '../kit/kubernetes/containers/index.ts'
import { type AnyObject, ObjectApi, referenceTo } from '../kit/kubernetes/index.ts'
import type { ClusterSpec, Lock, OperationContext, Pin, PlannedNode, Survey } from '../sdk/index.ts'

/** Reads the lock, and adds nothing to it. */
export async function asLocked(object: AnyObject, lock: Lock): Promise<AnyObject> {
  const digests: Digests = {}
  for (const tag of tagsIn(object)) digests[tag] = (await lock.get<string | null>(entryOf(tag))) ?? null
  return withDigests(object, digests)
}

export async function lockImages(object: AnyObject, api: ObjectApi, context: OperationContext): Promise<Digests> {
  const { ledger, log, signal } = context
  if (tagsIn(object).length === 0) return {}
  const [cluster] = await ledger.list({ kind: 'cluster' })
  const mirrors = (cluster?.spec as ClusterSpec | undefined)?.registryMirrors ?? {}
  async function resolve(tag: string): Promise<string> {
    if (tagsIn(await api.find(referenceTo(object))).includes(tag)) throw new Error('it runs by its tag already')
    return resolveTag(tag, { mirrors, logins: await loginsFor(object, api), signal })
  }
  return lockTags(object, context, { resolve, warn: (message) => log('warning', message) })
}

/** From the plan, since the cluster may be yet to be built. */
function mirrorsIn(nodes: PlannedNode[]): Mirrors {
  const given = nodes.find(({ properties }) => properties.registry_mirrors)?.properties.registry_mirrors
  const listed = (urls: unknown): string[] => [urls].flat().filter((url) => typeof url === 'string')
  return Object.fromEntries(
    Object.entries(Object(given)).map(([host, urls]) => [host.trim().toLowerCase(), listed(urls)]),
  )
}

export async function pinsOf({ id, typeHierarchy, properties }: PlannedNode, survey: Survey): Promise<Pin[]> {
  if (!typeHierarchy.includes('slipway.nodes.KubernetesObject') || !properties.when) return []
  const { signal } = survey
  const definition = { metadata: {}, ...Object(properties.definition) }
  // A name that a function gives is known only from when it was applied.
  const isComputed = /"image":\{/.test(JSON.stringify(definition))
  const applied = survey
    .instancesOf(id)
    .flatMap(({ runtimeProperties }) => Object.keys(Object(runtimeProperties.images)))
  async function resolve(tag: string): Promise<string> {
    const kubeconfig = properties.kubeconfig ? undefined : await survey.kubeconfig()
    const logins = kubeconfig
      ? await ClusterApi.as(kubeconfig, signal, ({ exchange }) => loginsFor(definition, new ObjectApi(exchange)))
      : {}
    return resolveTag(tag, { mirrors: mirrorsIn(survey.nodes), logins, signal })
  }
  return [...new Set([...tagsIn(definition), ...(isComputed ? applied : [])])].map((tag) => ({
    name: entryOf(tag),
    resolve: () => resolve(tag).catch((error: Error) => Promise.reject(new Error(unresolved(tag, error.message)))),
    movedBy: 'refresh',
    isInPlace: true,
    isOptional: true,
  }))
}
