import type { ResourceGroup } from '@azure/arm-resources'
import { SharedReads } from '../kit/shared-reads.ts'
import { together } from '../kit/together.ts'
import type { Owner } from '../sdk/index.ts'
import { type Clients, everyItem } from './arm/clients.ts'
import type { Tracked } from './arm/collection.ts'
import { ifGone } from './arm/errors.ts'
import { isSame } from './arm/ids.ts'
import type { Operations } from './arm/operations.ts'
import { belongsTo, DEPLOYMENT_TAG, foreignTags, type Tags } from './ownership.ts'
import type { Settings } from './settings.ts'

type Store = { list(group: string, signal: AbortSignal): Promise<Map<string, Tracked>> }

type Dependencies = { settings: Settings; clients: Clients; operations: Operations; stores: Store[] }

/** Resource groups. Deleting one deletes all that it holds. */
export class Groups {
  readonly #dependencies: Dependencies
  readonly #calls: Clients['resources']['resourceGroups']
  readonly #tagged: SharedReads<string, ResourceGroup[]>

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
    this.#calls = dependencies.clients.resources.resourceGroups
    this.#tagged = new SharedReads(dependencies.settings.poll_interval * 1000, (deployment, abortSignal) =>
      everyItem(
        this.#calls.list({ filter: `tagName eq '${DEPLOYMENT_TAG}' and tagValue eq '${deployment}'`, abortSignal }),
      ),
    )
  }

  get(name: string, abortSignal: AbortSignal): Promise<ResourceGroup | undefined> {
    return this.#calls.get(name, { abortSignal }).catch(ifGone)
  }

  create(name: string, tags: Tags, abortSignal: AbortSignal): Promise<ResourceGroup> {
    return this.#calls.createOrUpdate(name, { location: this.#dependencies.settings.location, tags }, { abortSignal })
  }

  /** The groups of an owner's networks in this location, by name. */
  async ofNetworks(owner: Owner, signal: AbortSignal): Promise<Map<string, ResourceGroup>> {
    const { location } = this.#dependencies.settings
    const groups = (await this.#tagged.read(owner.deployment, signal)).filter(
      (group) => belongsTo(group, owner, 'network') && isSame(group.location, location),
    )
    return new Map(groups.map((group) => [group.name?.toLowerCase() ?? '', group]))
  }

  /** The names of what a group holds. Its own index can lag by minutes, so whatever keeps data is asked as well. */
  async contents(name: string, abortSignal: AbortSignal): Promise<string[]> {
    const { clients, stores } = this.#dependencies
    const lists = await together([
      everyItem(clients.resources.resources.listByResourceGroup(name, { abortSignal })).catch(ifGone),
      ...stores.map(async (store) => [...(await store.list(name, abortSignal)).values()]),
    ])
    return [...new Set(lists.flatMap((list) => list?.map((resource) => resource.name ?? '') ?? []))]
  }

  async remove(name: string, signal: AbortSignal): Promise<void> {
    await this.#dependencies.operations.run((options) => this.#calls.beginDelete(name, options), signal).catch(ifGone)
  }

  /** Leaves a group to whoever else has put something in it. */
  async giveUp(group: ResourceGroup, abortSignal: AbortSignal): Promise<void> {
    await this.#calls.update(group.name ?? '', { tags: foreignTags(group) }, { abortSignal })
  }
}
