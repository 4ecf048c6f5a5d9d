// Looks EBS volumes up.
import type { Volume as Disk, Filter, VolumeAttachment } from '@aws-sdk/client-ec2'
import type { Call } from '../account.ts'
import { exactly } from '../tags.ts'

export const isKept = ({ State }: Disk): boolean => State !== 'deleting' && State !== 'deleted'

export async function searchDisks(call: Call, Filters: Filter[]): Promise<Disk[]> {
  return (await call.ec2.list('DescribeVolumes', 'Volumes', { Filters, MaxResults: 500 })).filter(isKept)
}

export async function readDisk(call: Call, id: string): Promise<Disk | undefined> {
  return (await searchDisks(call, [exactly('volume-id', id)]))[0]
}

/** One that is being made or undone counts: the disk is not free. */
export function attachmentOf(disk: Disk | undefined): VolumeAttachment | undefined {
  return disk?.Attachments?.find(({ State }) => State !== 'detached')
}
