import { readFile } from 'node:fs/promises'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { ClusterApi, type Manifest, parseManifests } from '../../kit/bootstrap/index.ts'
import {
  type Digests,
  entryOf,
  resolveTag,
  tagsIn,
  unresolved,
  withDigests,
} from '../../kit/kubernetes/containers/index.ts'
import type { BuiltClusterSpec, ClusterSpec, DeploymentContext, DriverContext } from '../../sdk/index.ts'

const SNAPSHOT_GROUP = 'snapshot.storage.k8s.io'
const MANAGED_BY = 'app.kubernetes.io/managed-by'
const SERVED_WITHIN_MS = 30_000

type Manifests = 'provider' | 'storage' | 'snapshot-types' | 'snapshot-class' | 'metrics-server' | 'attached'

export function readManifests(name: Manifests): Promise<string> {
  return readFile(new URL(`../manifests/${name}.yaml`, import.meta.url), 'utf8')
}

export async function admitProvider(context: DeploymentContext): Promise<void> {
  const manifests = parseManifests(await readManifests('provider'))
  await ClusterApi.use(context, (api) => Promise.all(manifests.map((manifest) => api.apply(manifest))))
}

/** The lock's entry for its manifests. */
export const METRICS_SERVER = 'add-on/metrics-server'

async function lockMetricsServer(
  { registryMirrors: mirrors = {} }: ClusterSpec,
  context: DriverContext,
): Promise<Manifest[]> {
  const { lock, blobs, host, signal } = context
  const digest = await lock.pin(METRICS_SERVER, async () => blobs.put(await readManifests('metrics-server')))
  const manifests = parseManifests(await text(blobs.read(digest)))
  const digests: Digests = {}
  for (const tag of tagsIn(manifests)) {
    digests[tag] = await lock.pin(entryOf(tag), () =>
      resolveTag(tag, { mirrors, logins: {}, signal }).catch((error: Error) => {
        signal.throwIfAborted()
        host.progress(unresolved(tag, error.message))
        return null
      }),
    )
  }
  return withDigests(manifests, digests)
}

/** One that somebody else has installed is left alone. */
export async function setMetricsServer(spec: BuiltClusterSpec, context: DriverContext): Promise<void> {
  const isWanted = spec.metricsServer
  const manifests = isWanted
    ? await lockMetricsServer(spec, context)
    : parseManifests(await readManifests('metrics-server'))
  const isOurs = ({ metadata }: Manifest): boolean => Object(metadata.labels)[MANAGED_BY] === 'slipway'
  await ClusterApi.use(context, (api) =>
    Promise.all(
      manifests.map(async (manifest) => {
        const present = await api.find(manifest)
        if (present && !isOurs(present)) return
        const labels = { ...Object(manifest.metadata.labels), [MANAGED_BY]: 'slipway' }
        if (isWanted) await api.apply({ ...manifest, metadata: { ...manifest.metadata, labels } })
        else if (present) await api.delete(manifest)
      }),
    ),
  )
}

export async function hasSnapshots(api: ClusterApi): Promise<boolean> {
  const { groups } = JSON.parse(await api.get('/apis')) as { groups: { name: string }[] }
  return groups.some(({ name }) => name === SNAPSHOT_GROUP)
}

/** Adds only what is missing: the snapshot API is shared by all drivers, and the cluster may have a later version. */
export function offerSnapshots(context: DeploymentContext): Promise<void> {
  return ClusterApi.use(context, async (api) => {
    const addMissing = async (name: 'snapshot-types' | 'snapshot-class'): Promise<void> => {
      const manifests = parseManifests(await readManifests(name))
      await Promise.all(manifests.map(async (manifest) => (await api.find(manifest)) ?? api.apply(manifest)))
    }
    await addMissing('snapshot-types')
    // A new type is served a moment after it is defined.
    for (const deadline = Date.now() + SERVED_WITHIN_MS; ; await sleep(50, undefined, { signal: context.signal })) {
      try {
        return await addMissing('snapshot-class')
      } catch (error) {
        if (Date.now() > deadline) throw error
      }
    }
  })
}
