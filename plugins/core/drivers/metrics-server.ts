import { text } from 'node:stream/consumers'
import { ClusterApi, type Manifest, parseManifests } from '../../kit/bootstrap/index.ts'
import { lockTags, resolveTag, withDigests } from '../../kit/kubernetes/containers/index.ts'
import type { BuiltClusterSpec, ClusterSpec, DriverContext } from '../../sdk/index.ts'
import { readManifests } from './manifests.ts'

const MANAGED_BY = 'app.kubernetes.io/managed-by'

/** The lock's entry for its manifests. */
export const METRICS_SERVER = 'add-on/metrics-server'

async function lockMetricsServer(
  { registryMirrors: mirrors = {} }: ClusterSpec,
  context: DriverContext,
): Promise<Manifest[]> {
  const { lock, blobs, host, signal } = context
  const digest = await lock.pin(METRICS_SERVER, async () => blobs.put(await readManifests('metrics-server')))
  const manifests = parseManifests(await text(blobs.read(digest)))
  const digests = await lockTags(manifests, context, {
    resolve: (tag) => resolveTag(tag, { mirrors, logins: {}, signal }),
    warn: (message) => host.progress(message),
  })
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
