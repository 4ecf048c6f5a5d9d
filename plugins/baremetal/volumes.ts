import { join } from 'node:path/posix'
import { z } from 'zod'
import type { Variables } from '../kit/functions.ts'
import { validate } from '../kit/validate.ts'
import { MIB } from '../kit/volumes.ts'
import { type Iaas, PluginError, type Volume } from '../sdk/index.ts'
import type { Inventory } from './inventory.ts'
import { type Entry, Shelf } from './shelf.ts'

/** The last two are as its host last told them. With no size, it has yet to be made. */
type Stored = Entry & { zone: string; folder: string; sizeBytes: number; attachedTo?: string }

const Spec = z.object({
  sizeBytes: z.int().positive(),
  grade: z.never("a volume is a file on its host's disk, so give no type, IOPS or throughput").optional(),
  source: z.never('a volume on a host cannot be copied').optional(),
})

const volumeShelf = ({ records }: Inventory): Shelf<Stored> => new Shelf(records, 'volume')

function describe({ id, zone, sizeBytes, attachedTo }: Stored): Volume {
  return { key: id, id, zone, sizeBytes, isOnHost: true, ...(attachedTo && { attachedTo }) }
}

export async function noteDetached(machine: Entry, inventory: Inventory): Promise<void> {
  const shelf = volumeShelf(inventory)
  for (const { attachedTo, ...detached } of await shelf.ownedBy(machine.owner)) {
    if (attachedTo === machine.id) await shelf.amend(detached)
  }
}

/** A volume is a sparse file on its host, and a loop device while it is attached. */
export function volumes(inventory: Inventory): Iaas['volumes'] {
  const shelf = volumeShelf(inventory)

  /** Each of the host's functions ends by telling how the volume is. Undefined if it is gone, or its host is. */
  async function ask(stored: Stored, name: string, signal: AbortSignal, more?: Variables): Promise<Volume | undefined> {
    const { id, owner, zone, folder } = stored
    const host = inventory.hostOf(stored)
    const variables = { ID: id, HOST: zone, FOLDER: folder, WAS_MADE: String(stored.sizeBytes > 0), ...more }
    const answer = host && (await inventory.on(host, signal, (remote) => remote(name, variables)))
    if (!answer) return undefined
    const [size, attachedTo] = answer.split(' ')
    const seen = { id, owner, zone, folder, sizeBytes: Number(size), ...(attachedTo && { attachedTo }) }
    await shelf.amend(seen)
    return describe(seen)
  }

  const gone = (id: string): PluginError => new PluginError('invalid', `The volume ${id} is gone.`)

  return {
    async ensure(key, spec, signal) {
      const SIZE = Math.ceil(validate(Spec, spec, 'volume').sizeBytes / MIB) * MIB
      const { id, owner } = key
      const folder = join(inventory.settings.volume_folder, 'volumes')
      const stored =
        (await shelf.get(id)) ??
        (await shelf.add({ id, owner, zone: inventory.host(spec.zone).name, folder, sizeBytes: 0 }))
      if (stored.zone !== spec.zone) throw new PluginError('invalid', `The volume ${id} cannot leave ${stored.zone}.`)
      const volume = await ask(stored, 'grow_volume', signal, { SIZE })
      if (!volume) throw gone(id)
      return volume
    },

    async find(key, signal) {
      const stored = await shelf.find(key)
      return stored && ask(stored, 'tell_volume', signal)
    },

    async *list(owner) {
      yield* (await shelf.ownedBy(owner)).map(describe)
    },

    async remove({ id }, signal) {
      const stored = await shelf.get(id)
      if (stored) await ask(stored, 'remove_volume', signal)
      await shelf.drop(id)
    },

    async attach(id, machine, signal) {
      const stored = await shelf.get(id)
      if (!stored || !(await ask(stored, 'attach_volume', signal, { MACHINE: machine }))) throw gone(id)
      return { device: `/dev/slipway/${id}` }
    },

    async detach(id, machine, signal) {
      const stored = await shelf.get(id)
      if (stored) await ask(stored, 'detach_volume', signal, { MACHINE: machine })
    },
  }
}
