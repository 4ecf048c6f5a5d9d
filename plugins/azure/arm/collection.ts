import { readUntil } from '../../kit/poll.ts'
import { SharedReads } from '../../kit/shared-reads.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Settings } from '../settings.ts'
import { everyItem } from './clients.ts'
import { ifGone } from './errors.ts'
import { formatId, type IdParts, isSame, parseId } from './ids.ts'
import type { Begin, CallOptions, Conditions, Operation, Operations } from './operations.ts'

export type Tracked = {
  id?: string
  name?: string
  location?: string
  tags?: Record<string, string>
  etag?: string
  provisioningState?: string
}

/** The SDK's methods for one type of resource. */
export type Methods<Model> = {
  get(group: string, name: string, options: CallOptions): Promise<Model>
  list(group: string, options: CallOptions): AsyncIterable<Model>
  listAll(options: CallOptions): AsyncIterable<Model>
  put(group: string, name: string, model: Model, options: CallOptions): PromiseLike<unknown>
  delete(group: string, name: string, options: CallOptions): PromiseLike<unknown>
}

/** The scope of a list that takes in every resource group. */
export const EVERY_GROUP = ''

function isSettled({ provisioningState = 'Succeeded' }: Tracked): boolean {
  return ['Succeeded', 'Failed', 'Canceled'].includes(provisioningState)
}

/** The resources of one type, in the account's subscription and location. */
export class Collection<Model extends Tracked> {
  readonly #type: string
  readonly #methods: Methods<Model>
  readonly #settings: Settings
  readonly #operations: Operations
  readonly #lists: SharedReads<string, Map<string, Model>>

  constructor(type: string, methods: Methods<Model>, settings: Settings, operations: Operations) {
    this.#type = type
    this.#methods = methods
    this.#settings = settings
    this.#operations = operations
    this.#lists = new SharedReads(settings.poll_interval * 1000, async (group, abortSignal) => {
      const pages = group === EVERY_GROUP ? methods.listAll({ abortSignal }) : methods.list(group, { abortSignal })
      const here = ((await everyItem(pages).catch(ifGone)) ?? []).filter((one) =>
        isSame(one.location, settings.location),
      )
      return new Map(here.map((model) => [this.canonical(model.id), model]))
    })
  }

  id(group: string, name: string): string {
    return formatId({ subscription: this.#settings.subscription_id, group, type: this.#type, name })
  }

  parse(id: string): IdParts {
    const parts = parseId(id, this.#type)
    if (parts.subscription === this.#settings.subscription_id) return parts
    throw new PluginError('invalid', `${id} is not in the subscription of the cloud's settings.`)
  }

  /** The one spelling of an id that Slipway reports. Given a child's id, it is the parent's. */
  canonical(id: string | undefined): string {
    const { group, name } = this.parse(id ?? '')
    return this.id(group, name)
  }

  /** By canonical id, from a read that callers share. It can lag behind `get`. */
  list(group: string, signal: AbortSignal): Promise<Map<string, Model>> {
    return this.#lists.read(group, signal)
  }

  /** In every group, since a key does not tell which network it is on. */
  async search(test: (model: Model) => boolean, signal: AbortSignal): Promise<Model[]> {
    return [...(await this.list(EVERY_GROUP, signal)).values()].filter(test)
  }

  async get(id: string, abortSignal: AbortSignal): Promise<Model | undefined> {
    const { group, name } = this.parse(id)
    const model = await this.#methods.get(group, name, { abortSignal }).catch(ifGone)
    if (!model || isSame(model.location, this.#settings.location)) return model
    throw new PluginError('invalid', `${id} is in ${model.location}, and this cloud is ${this.#settings.location}.`)
  }

  async require(id: string, signal: AbortSignal): Promise<Model> {
    const model = await this.get(id, signal)
    if (!model) throw new PluginError('invalid', `Azure has no ${id}.`)
    return model
  }

  /** Reads it once no operation is under way on it. */
  getSettled(id: string, signal: AbortSignal): Promise<Model | undefined> {
    return readUntil(
      `an operation on ${id} to end`,
      this.#operations.patience(signal),
      () => this.get(id, signal),
      (model) => !model || isSettled(model),
    )
  }

  /** As `getSettled`, but from the shared list, so that a hundred cost no more calls than one. */
  async watch(id: string, signal: AbortSignal): Promise<Model | undefined> {
    const shownBy = Date.now() + this.#settings.visibility_delay * 1000
    const seen = await this.#listedWhen(id, signal, (model) => (model ? isSettled(model) : Date.now() > shownBy))
    return seen ?? this.getSettled(id, signal)
  }

  async put(id: string, model: Model, signal: AbortSignal, conditions?: Conditions): Promise<void> {
    await this.#operations.run(this.#putting(id, model), signal, conditions)
  }

  startPut(id: string, model: Model, signal: AbortSignal, conditions?: Conditions): Promise<Operation> {
    return this.#operations.start(this.#putting(id, model), signal, conditions)
  }

  /** What came of `startPut`. Only the operation knows why it failed, so it is asked only then. */
  async outcome(id: string, operation: Operation, signal: AbortSignal): Promise<Model> {
    const seen = await this.watch(id, signal)
    if (seen?.provisioningState === 'Succeeded') return seen
    await operation.finish()
    return this.require(id, signal)
  }

  /** Makes it unless the list has it, so the model must be one that does no harm when it is sent twice. */
  async provide(id: string, model: Model, signal: AbortSignal): Promise<Model> {
    const seen = (await this.list(this.parse(id).group, signal)).get(id)
    if (seen?.provisioningState === 'Succeeded') return seen
    return this.outcome(id, await this.startPut(id, model, signal), signal)
  }

  async remove(id: string, signal: AbortSignal, conditions?: Conditions): Promise<void> {
    const { group, name } = this.parse(id)
    const begin: Begin = (options) => this.#methods.delete(group, name, options)
    const operation = await this.#operations.start(begin, signal, conditions).catch(ifGone)
    if (operation?.status !== 202) return
    // The shared list tells when it is worth asking, and the operation whether it is really gone.
    await this.#listedWhen(id, signal, (model) => model?.provisioningState !== 'Deleting')
    await operation.finish()
  }

  #putting(id: string, model: Model): Begin {
    const { group, name } = this.parse(id)
    return (options) => this.#methods.put(group, name, model, options)
  }

  #listedWhen(
    id: string,
    signal: AbortSignal,
    isOver: (model: Model | undefined) => boolean,
  ): Promise<Model | undefined> {
    // The shared read sets the pace.
    const patience = { ...this.#operations.patience(signal), everyMs: 0 }
    const read = async (): Promise<Model | undefined> => (await this.list(this.parse(id).group, signal)).get(id)
    return readUntil(`an operation on ${id} to end`, patience, read, isOver)
  }
}
