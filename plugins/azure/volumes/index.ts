import type { Disk } from '@azure/arm-compute'
import { z } from 'zod'
import { DiskSpeed, VolumeOrder } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { gibFor, stillAttached } from '../../kit/volumes.ts'
import type { Iaas, ResourceKey, Volume } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { checkNew, excludes, keyIn, PREFIX, tagsOf } from '../ownership.ts'
import { zoneName, zoneNumbers } from '../zones.ts'
import { attachments } from './attachments.ts'
import { takeSnapshot } from './snapshots.ts'
import { bytesOf, SEALED, Store } from './store.ts'

const TUNABLE = 'PremiumV2_LRS'
const TYPES = ['StandardSSD_LRS', 'StandardSSD_ZRS', 'Premium_LRS', 'Premium_ZRS', TUNABLE, 'Standard_LRS'] as const

/** A zone-redundant disk is in no zone, and yet its claim was bound in one. */
const ZONE_TAG = `${PREFIX}zone`

const Grade = DiskSpeed.extend({
  type: z.enum(TYPES).default('StandardSSD_LRS'),
}).refine(
  ({ type, iops, throughputMiB }) => type === TUNABLE || (iops ?? throughputMiB) === undefined,
  `only the type ${TUNABLE} takes IOPS or throughput`,
)

const Spec = VolumeOrder.extend({ grade: Grade.prefault({}) })

type Spec = z.infer<typeof Spec>

export function volumes(account: Account): Iaas['volumes'] {
  const { clients, disks, machines, operations } = account
  const { location } = account.settings
  const store = new Store(account, disks, 'volume')
  const copies = new Store(account, account.snapshots, 'copy')

  const describe = (disk: Disk): Volume => ({
    key: keyIn(disk),
    id: disks.canonical(disk.id),
    zone: disk.tags?.[ZONE_TAG] ?? zoneName(location, disk.zones?.[0]),
    sizeBytes: bytesOf(disk),
    ...(disk.managedBy && { attachedTo: holderOf(disk.managedBy) }),
  })

  /** An adopted disk may be held by a member of a scale set. */
  const holderOf = (id: string): string => (/ScaleSets/i.test(id) ? id : machines.canonical(id))

  async function create(key: ResourceKey, spec: Spec, signal: AbortSignal): Promise<Disk> {
    checkNew(key)
    const { type, iops, throughputMiB } = spec.grade
    await account.sizes.checkZone(spec.zone, signal)
    const zones = type.endsWith('_ZRS') ? undefined : zoneNumbers(location, [spec.zone])
    const sourceResourceId = await sourceOf(key, spec, zones?.[0], signal)
    const disk: Disk = {
      ...SEALED,
      location,
      zones,
      tags: { ...tagsOf(key, 'volume'), [ZONE_TAG]: spec.zone },
      sku: { name: type },
      diskSizeGB: gibFor(spec.sizeBytes),
      diskIopsReadWrite: iops,
      diskMBpsReadWrite: throughputMiB,
      creationData: sourceResourceId ? { createOption: 'Copy', sourceResourceId } : { createOption: 'Empty' },
    }
    return store.create(key, disk, signal)
  }

  /** Azure copies a disk only within its zone, and not every type. Otherwise a snapshot carries the data over. */
  async function sourceOf(
    key: ResourceKey,
    spec: Spec,
    zone: string | undefined,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const { source, grade } = spec
    if (!source) return undefined
    if (source.kind === 'snapshot') return (await account.snapshots.require(source.id, signal)).id
    const { id, zones, sku } = await disks.require(source.id, signal)
    if (zones?.[0] === zone && sku?.name === grade.type && grade.type !== TUNABLE) return id
    return (await takeSnapshot(account, { key, kind: 'copy', volume: source.id }, signal)).id
  }

  /** A growth that failed has left the new size in the disk's record, so it is asked for again. */
  async function grown(disk: Disk, spec: Spec, signal: AbortSignal): Promise<Disk> {
    if (bytesOf(disk) >= spec.sizeBytes && disk.provisioningState !== 'Failed') return disk
    const { group, name } = disks.parse(disk.id ?? '')
    const diskSizeGB = Math.max(gibFor(spec.sizeBytes), disk.diskSizeGB ?? 0)
    await operations.run((options) => clients.compute.disks.update(group, name, { diskSizeGB }, options), signal)
    return disks.require(disks.id(group, name), signal)
  }

  return {
    ...store.readers(describe),
    ...attachments(account),

    async ensure(key, given, signal) {
      const spec = validate(Spec, given, 'volume')
      const made = (await store.own(key, signal)) ?? (await create(key, spec, signal))
      const disk = await store.filled(await grown(made, spec, signal), signal)
      if (disk.creationData?.createOption === 'Copy') await copies.discard(key, signal)
      return describe(disk)
    },

    async remove(key, signal) {
      const id = store.idOf(key)
      if (excludes(key, id)) return
      const disk = await store.own(key, signal)
      if (disk?.managedBy) throw stillAttached(id, disk.managedBy)
      if (disk) await disks.remove(id, signal)
      await copies.discard(key, signal)
    },
  }
}
