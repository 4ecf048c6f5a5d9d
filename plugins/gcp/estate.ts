import { together } from '../kit/together.ts'
import { PluginError, type ResourceKey } from '../sdk/index.ts'
import type { Account } from './account.ts'
import { type Collection, type Described, PREFIX } from './api/collection.ts'
import { GcpError } from './api/errors.ts'
import { idIn } from './api/links.ts'
import { satisfies } from './api/satisfies.ts'
import { bears, type Kind, type Mark, markOf } from './ownership.ts'

/** All that one key has in Google's cloud, for the length of one call. It marks what it makes, and touches nothing else. */
export class Estate {
  readonly mark: Mark
  readonly signal: AbortSignal
  /** Each part is named for the key, so a call that is repeated can make no twin. */
  readonly name: string

  constructor(mark: Mark, signal: AbortSignal) {
    this.mark = mark
    this.signal = signal
    this.name = `${PREFIX}${mark.key}`
  }

  static of({ region }: Account, key: ResourceKey, kind: Kind, signal: AbortSignal): Estate {
    return new Estate(markOf(key, kind, region.name), signal)
  }

  /** A name is no proof: nothing is changed, deleted or called gone that has the name and lacks the mark. */
  check<Model extends Described | undefined>(resource: Model): Model {
    if (!resource || bears(resource, this.mark)) return resource
    const expected = JSON.stringify(this.mark)
    throw new PluginError(
      'denied',
      `${idIn(resource.selfLink)} is not marked as Slipway's. Its description would be ${expected}.`,
    )
  }

  marked<Model extends Described>(model: Model): Model {
    return { ...model, description: JSON.stringify(this.mark) }
  }

  async get<Model extends Described>(collection: Collection<Model>, id: string): Promise<Model | undefined> {
    return this.check(await collection.get(id, this.signal))
  }

  /** From the shared list, which can lag. */
  async listed<Model extends Described>(collection: Collection<Model>): Promise<Model[]> {
    return (await collection.list(this.signal)).filter((resource) => bears(resource, this.mark))
  }

  /** What has the key's own name in any zone, or `only` this id. None means that Google, asked for each, said that it is gone. */
  async everywhere<Model extends Described>(collection: Collection<Model>, only?: string): Promise<Model[]> {
    const ids = only ? [only] : await collection.ids(this.name, this.signal)
    return (await together(ids.map((id) => this.get(collection, id)))).filter((resource) => resource !== undefined)
  }

  /** Looks in every zone before one is made at `wanted`. A zone that is down must not keep the others from being used. */
  async already<Model extends Described>(
    collection: Collection<Model>,
    wanted: string,
    read: 'get' | 'listed',
  ): Promise<string | undefined> {
    const look = (id: string): Promise<Model | undefined> =>
      collection[read](id, this.signal).catch((error: unknown) => {
        if (id !== wanted && error instanceof GcpError && error.status >= 500) return undefined
        throw error
      })
    const found = (await together((await collection.ids(this.name, this.signal)).map(look))).find(Boolean)
    return found && idIn(this.check(found).selfLink)
  }

  /** Makes it unless it is there, and returns it once it stands. */
  async provide<Model extends Described>(collection: Collection<Model>, id: string, model: Model): Promise<Model> {
    if (!(await this.get(collection, id))) await collection.create(id, this.marked(model), this.signal)
    return this.check(await collection.settled(id, 'get', this.signal))
  }

  async converge<Model extends Described>(collection: Collection<Model>, id: string, wanted: Model): Promise<void> {
    let present = await this.get(collection, id)
    if (!present) {
      await collection.create(id, this.marked(wanted), this.signal)
      present = this.check(await collection.settled(id, 'get', this.signal))
    }
    if (!satisfies(present, wanted)) await collection.replace(id, present, this.marked(wanted), this.signal)
  }

  async discard<Model extends Described>(collection: Collection<Model>, id: string): Promise<void> {
    if (await this.get(collection, id)) await collection.remove(id, this.signal)
  }

  /** Removes those that are listed, but for the ones to be spared. */
  async sweep<Model extends Described>(
    collection: Collection<Model>,
    spares: (resource: Model) => boolean = () => false,
  ): Promise<void> {
    const doomed = (await this.listed(collection)).filter((resource) => !spares(resource))
    await together(doomed.map(({ selfLink }) => collection.remove(idIn(selfLink), this.signal)))
  }
}
