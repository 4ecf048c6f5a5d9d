import { z } from 'zod'
import { validate } from '../../kit/validate.ts'
import { GIB, gibFor } from '../../kit/volumes.ts'
import { type Iaas, PluginError, type Volume, type VolumeSpec } from '../../sdk/index.ts'
import type { Disk } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { identify } from '../ownership.ts'
import { attachments } from './attachments.ts'
import { atRest, type Order, Store } from './store.ts'

const SetByType = z.never("in Cinder, the volume's type sets this").optional()

const Spec = z.object({
  sizeBytes: z.number().positive(),
  grade: z.object({ iops: SetByType, throughputMiB: SetByType }).optional(),
})

export function volumes(cloud: Cloud): Iaas['volumes'] {
  const store = new Store(cloud, 'volume')

  async function orderOf({ zone, grade, source }: VolumeSpec, size: number, signal: AbortSignal): Promise<Order> {
    // Cinder has zones of its own, and often just one that serves all of Nova's.
    const isCindersToo = (await cloud.offers.diskZones(signal)).includes(zone)
    const fields = {
      size,
      ...(isCindersToo && { availability_zone: zone }),
      ...(grade?.type && { volume_type: grade.type }),
      ...(source && { source_volid: source.id }),
    }
    return { fields, mark: { zone } }
  }

  async function grow({ id }: Disk, size: number, signal: AbortSignal): Promise<Disk> {
    await cloud.disks.act(id, 'action', { 'os-extend': { new_size: size } }, signal)
    const disk = await atRest(cloud, id, signal)
    if (disk && disk.size >= size) return disk
    const advice = `It is ${disk?.status ?? 'gone'}, and \`openstack volume message list\` has the reason.`
    throw new PluginError('capacity', `Cinder could not grow the volume ${id} to ${size} GiB. ${advice}`)
  }

  return {
    ...attachments(cloud),
    ...store.describedBy(describe),

    async ensure(key, spec, signal) {
      const size = gibFor(validate(Spec, spec, 'volume').sizeBytes)
      const disk = await store.ensure(key, () => orderOf(spec, size, signal), signal)
      return describe(disk.size < size ? await grow(disk, size, signal) : disk)
    },
  }
}

function describe(disk: Disk): Volume {
  const attachedTo = disk.attachments[0]?.server_id
  return {
    ...identify(disk),
    zone: disk.mark.zone ?? disk.availability_zone ?? '',
    sizeBytes: disk.size * GIB,
    ...(attachedTo && { attachedTo }),
    ...(disk.encrypted && { blankIsNoise: true }),
  }
}
