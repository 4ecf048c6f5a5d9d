import type { Volume as Disk, VolumeModification } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { waitFor } from '../consistency.ts'
import { NOT_FOUND } from '../errors.ts'
import { exactly } from '../tags.ts'
import { readDisk } from './disks.ts'

/**
 * Returns once the machine sees the new size, which is when a modification goes from `modifying` to `optimizing`.
 * That second stage can take hours, and no other modification can start until it has ended.
 */
export async function grow(call: Call, disk: Disk, Size: number): Promise<Disk> {
  const { VolumeId = '', Size: present = 0 } = disk
  const { ModificationState: stage, TargetSize = 0, StartTime: before } = await lastModification(call, VolumeId)
  if (present >= Size && stage !== 'modifying') return disk

  const isUnderWay = stage === 'modifying' || stage === 'optimizing'
  if (isUnderWay && Math.max(TargetSize, present) < Size) {
    throw new PluginError('transient', `${VolumeId} can grow again once AWS has finished ${stage} it, within hours.`)
  }
  if (!isUnderWay) await call.ec2.send('ModifyVolume', { VolumeId, Size })
  return waitFor(call, `${VolumeId} to grow`, async () => {
    const { ModificationState, StatusMessage, StartTime } = await lastModification(call, VolumeId)
    // An earlier failure may still be the last that shows.
    if (stage === 'failed' && Number(StartTime) === Number(before)) return undefined
    if (ModificationState === 'failed') throw new PluginError('invalid', `${VolumeId} failed to grow: ${StatusMessage}`)
    const grown = ModificationState === 'modifying' ? undefined : await readDisk(call, VolumeId)
    return (grown?.Size ?? 0) >= Size && grown
  })
}

async function lastModification(call: Call, id: string): Promise<VolumeModification> {
  const Filters = [exactly('volume-id', id)]
  const all = await tolerate(
    NOT_FOUND,
    call.ec2.list('DescribeVolumesModifications', 'VolumesModifications', { Filters }),
  )
  return all?.sort((one, other) => Number(one.StartTime) - Number(other.StartTime)).at(-1) ?? {}
}
