import { ClusterApi, parseManifests } from '../../kit/bootstrap/index.ts'
import { insist } from '../../kit/insist.ts'
import type { DeploymentContext } from '../../sdk/index.ts'
import { readManifests } from './manifests.ts'

const SNAPSHOT_GROUP = 'snapshot.storage.k8s.io'
const SERVED_WITHIN_MS = 30_000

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
    await insist({ everyMs: 50, withinMs: SERVED_WITHIN_MS, signal: context.signal }, () =>
      addMissing('snapshot-class'),
    )
  })
}
