import type { Disk, Snapshot } from '@azure/arm-compute'
import { poll } from '../../kit/poll.ts'
import { GIB } from '../../kit/volumes.ts'
import { type Identified, PluginError, type ResourceKey, type Resources } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import type { Collection } from '../arm/collection.ts'
import { AzureError } from '../arm/errors.ts'
import { belongsTo, checkOwn, nameOf } from '../ownership.ts'
import { dataGroupOf, provideDataGroup } from './data-group.ts'

/** Azure encrypts every disk at rest. This also keeps anyone from exporting it by a link. */
export const SEALED = {
  encryption: { type: 'EncryptionAtRestWithPlatformKey' },
  networkAccessPolicy: 'DenyAll',
  publicNetworkAccess: 'Disabled',
} as const

const COPY_MS = 12 * 3_600_000

/** What disks and snapshots have in common: each is one resource, in its owner's data group. */
export class Store<Model extends Disk | Snapshot> {
  readonly #account: Account
  readonly #collection: Collection<Model>
  readonly #kind: 'volume' | 'snapshot' | 'copy'

  constructor(account: Account, collection: Collection<Model>, kind: 'volume' | 'snapshot' | 'copy') {
    this.#account = account
    this.#collection = collection
    this.#kind = kind
  }

  idOf(key: ResourceKey): string {
    return this.#collection.id(dataGroupOf(this.#account, key.owner), nameOf(key))
  }

  async own(key: ResourceKey, signal: AbortSignal): Promise<Model | undefined> {
    return checkOwn(await this.#collection.getSettled(this.idOf(key), signal), key, this.#kind)
  }

  async create(key: ResourceKey, model: Model, signal: AbortSignal): Promise<Model> {
    const id = this.idOf(key)
    await provideDataGroup(this.#account, key.owner, signal)
    await this.#collection.put(id, model, signal).catch(async (error: unknown) => {
      // What a failed operation leaves never held data, and must not be taken for the real thing by the next call.
      const hasFailed = error instanceof AzureError && error.status === undefined && !error.isBusy
      if (hasFailed) await this.#collection.remove(id, signal)
      throw error
    })
    return this.#collection.require(id, signal)
  }

  /** Some kinds of disk are copied in the background, after the operation has succeeded. */
  async filled(model: Model, signal: AbortSignal): Promise<Model> {
    const isFull = ({ completionPercent = 100 }: Model): boolean => completionPercent >= 100
    if (model.provisioningState === 'Failed') throw new PluginError('invalid', `Azure failed to make ${model.id}.`)
    if (isFull(model)) return model
    return poll(
      `Azure to fill ${model.id}`,
      { ...this.#account.operations.patience(signal), withinMs: COPY_MS },
      async () => {
        const current = await this.#collection.require(model.id ?? '', signal)
        return isFull(current) && current
      },
    )
  }

  async discard(key: ResourceKey, signal: AbortSignal): Promise<void> {
    if (await this.own(key, signal)) await this.#collection.remove(this.idOf(key), signal)
  }

  readers<State extends Identified>(describe: (model: Model) => State): Pick<Resources<never, State>, 'find' | 'list'> {
    const [account, collection, kind] = [this.#account, this.#collection, this.#kind]
    return {
      find: async (key, signal) => {
        const model = await collection.get(key.cloudId ?? this.idOf(key), signal)
        if (!key.cloudId) checkOwn(model, key, kind)
        return model && describe(model)
      },
      async *list(owner, signal) {
        const all = await collection.list(dataGroupOf(account, owner), signal)
        yield* [...all.values()].filter((model) => belongsTo(model, owner, kind)).map(describe)
      },
    }
  }
}

export function bytesOf({ diskSizeBytes, diskSizeGB = 0 }: Disk | Snapshot): number {
  return diskSizeBytes ?? diskSizeGB * GIB
}
