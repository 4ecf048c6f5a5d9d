import { readUntil } from '../../kit/poll.ts'
import { together } from '../../kit/together.ts'
import { type Identified, type Owner, PluginError, type ResourceKey, type Resources } from '../../sdk/index.ts'
import { hasStatus } from '../api/errors.ts'
import type { Disk } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { Owned } from '../owned.ts'
import { MARK_FIELD, type Mark, markText, nameOf } from '../ownership.ts'

const DEPLOYMENT_FIELD = 'slipway-deployment'
const PASSING = ['creating', 'downloading', 'reserved', 'attaching', 'detaching', 'extending', 'deleting']

/** A volume's fields as Cinder takes them, and more for its mark. */
export type Order = { fields: object; mark?: Mark }

/** The disk once Cinder has finished whatever it is doing to it. */
export function atRest(cloud: Cloud, id: string, signal: AbortSignal): Promise<Disk | undefined> {
  return readUntil(
    `Cinder to finish with the volume ${id}`,
    cloud.patience(signal),
    () => cloud.disks.get(id, signal),
    (disk) => !PASSING.includes(disk?.status ?? ''),
  )
}

/** The Cinder volumes that serve as Slipway's volumes, or as its snapshots. */
export class Store {
  readonly #owned: Owned<Disk>
  readonly #cloud: Cloud
  readonly #kind: 'volume' | 'snapshot'

  constructor(cloud: Cloud, kind: 'volume' | 'snapshot') {
    const { disks, delayMs } = cloud
    const list = ({ deployment }: Owner, signal: AbortSignal): Promise<Disk[]> =>
      disks.survey({ metadata: JSON.stringify({ [DEPLOYMENT_FIELD]: deployment }) }, signal)
    this.#owned = new Owned(kind, { list, get: (id, signal) => disks.get(id, signal) }, delayMs)
    this.#cloud = cloud
    this.#kind = kind
  }

  /** `order` is asked for only if the disk has to be made, since its source may be gone by now. */
  async ensure(key: ResourceKey, order: () => Promise<Order>, signal: AbortSignal): Promise<Disk> {
    const make = async (): Promise<Disk> => {
      const { fields, mark } = await order()
      const metadata = { [MARK_FIELD]: markText(key, this.#kind, mark), [DEPLOYMENT_FIELD]: key.owner.deployment }
      return this.#cloud.disks.create({ name: nameOf(key.id), metadata, ...fields }, signal)
    }
    const { id } = await this.#owned.claim(key, { make, discard: (id) => this.#destroy(id, signal) }, signal)
    const disk = await atRest(this.#cloud, id, signal)
    if (!disk) throw new PluginError('transient', `The volume ${id} was deleted while it was being asked for.`)
    if (disk.status !== 'error') return disk

    // Only a disk that nobody was ever told of is sure to hold nothing.
    if (key.cloudId) throw new PluginError('transient', `Cinder has the volume ${id} in error. Ask its operator.`)
    await this.#destroy(id, signal)
    const advice = 'It may have no room. `openstack volume message list` has its reason.'
    throw new PluginError('capacity', `Cinder could not make the ${this.#kind}. ${advice}`)
  }

  /** All of a kind's calls but `ensure`. */
  describedBy<State extends Identified>(describe: (disk: Disk) => State): Omit<Resources<never, State>, 'ensure'> {
    const owned = this.#owned
    return {
      async find(key, signal) {
        const disk = await owned.find(key, signal)
        return disk && describe(disk)
      },
      async *list(owner, signal) {
        yield* (await owned.list(owner, signal)).map(describe)
      },
      remove: async (key, signal) => {
        await together((await owned.under(key, signal)).map(({ id }) => this.#destroy(id, signal)))
      },
    }
  }

  /** Never with `cascade`: a Cinder snapshot that someone has taken of it keeps it. */
  async #destroy(id: string, signal: AbortSignal): Promise<void> {
    const disk = await atRest(this.#cloud, id, signal)
    if (!disk) return
    const [attachment] = disk.attachments
    if (attachment) throw new PluginError('transient', `The volume ${id} is attached to ${attachment.server_id}.`)
    // It is also refused when another call is deleting it.
    const refusal = await this.#cloud.disks
      .delete(id, signal)
      .catch((error: unknown) => (hasStatus(error, 400) ? error : Promise.reject(error)))
    const left = await atRest(this.#cloud, id, signal)
    if (left) throw refusal ?? new PluginError('transient', `Cinder kept the volume ${id}, which is ${left.status}.`)
  }
}
