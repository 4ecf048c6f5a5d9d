import { z } from 'zod'
import { ClusterApi } from '../../kit/bootstrap/index.ts'
import type { DeploymentContext } from '../../sdk/index.ts'
import { hasSnapshots } from './volume-snapshots.ts'

export const DRIVER = 'csi.slipway.io'

const Volumes = z.object({
  items: z.array(
    z.object({
      spec: z.object({
        csi: z.object({ driver: z.string(), volumeHandle: z.string() }).optional(),
        persistentVolumeReclaimPolicy: z.string(),
      }),
      status: z.object({ phase: z.string().optional() }),
    }),
  ),
})

const Handle = z.object({ snapshotHandle: z.string().optional() })

const Contents = z.object({
  items: z.array(
    z.object({
      spec: z.object({ driver: z.string(), deletionPolicy: z.string(), source: Handle }),
      status: Handle.optional(),
    }),
  ),
})

/** A cluster that outlives its deployment wants all but the disks that it has already let go of. */
export function askRetention(context: DeploymentContext, isAttached: boolean): Promise<Map<string, boolean>> {
  return ClusterApi.use(context, async (api) => {
    const wishes = new Map<string, boolean>()
    const note = (driver: string | undefined, handle: string | undefined, isWanted: boolean): void => {
      if (driver === DRIVER && handle) wishes.set(handle, wishes.get(handle) || isWanted)
    }
    for (const { spec, status } of Volumes.parse(JSON.parse(await api.get('/api/v1/persistentvolumes'))).items) {
      const isInUse = isAttached && status.phase !== 'Released'
      note(spec.csi?.driver, spec.csi?.volumeHandle, isInUse || spec.persistentVolumeReclaimPolicy !== 'Delete')
    }
    if (!(await hasSnapshots(api))) return wishes
    const contents = await api.get('/apis/snapshot.storage.k8s.io/v1/volumesnapshotcontents')
    for (const { spec, status } of Contents.parse(JSON.parse(contents)).items) {
      note(
        spec.driver,
        status?.snapshotHandle ?? spec.source.snapshotHandle,
        isAttached || spec.deletionPolicy !== 'Delete',
      )
    }
    return wishes
  })
}
