import { hash } from 'node:crypto'
import type { compute_v1, MethodOptions } from '@googleapis/compute'
import { poll } from '../../kit/poll.ts'
import { tolerate } from '../../kit/refusals.ts'
import { SharedReads } from '../../kit/shared-reads.ts'
import { together } from '../../kit/together.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Client, Page, Reply } from './client.ts'
import { ifGone } from './errors.ts'
import { idIn, type Link, NAME, nameIn, placeAt, scopeIn } from './links.ts'
import type { Operations } from './operations.ts'
import type { Region } from './region.ts'

/** Every name that Slipway gives starts with this. */
export const PREFIX = 'slipway-'

const UNDER_WAY = /^(PENDING|(CREAT|RESTOR|UPLOAD|DELET|RESERV|(DE)?PROVISION|STAG|STOPP|SUSPEND)ING)$/

export type Described = { name?: string | null; selfLink?: Link; description?: string | null; status?: string | null }

type Method<Body, Params = object> = (params: Params, options: MethodOptions) => Promise<Reply<Body>>
type Mutation<Params = object> = Method<compute_v1.Schema$Operation, Params>
type Names = Record<string, string | undefined>

/** The SDK's methods for one type of resource. */
export type Methods<Model> = {
  get: Method<Model>
  list: Method<Page<Model>>
  insert: Mutation
  delete: Mutation
  update?: Mutation
}

/** `type` is as in an id, and `parameter` is the SDK's word for a name. */
export type Shape = { level: 'global' | 'region' | 'zone'; type: string; parameter: string }

export type Api = { client: Client; operations: Operations; region: Region }

/** The resources of one type, in the account's project and region. */
export class Collection<Model extends Described> {
  readonly #api: Api
  readonly #methods: Methods<Model>
  readonly #shape: Shape
  readonly #lists: SharedReads<string, Model[]>

  constructor(api: Api, methods: Methods<Model>, shape: Shape) {
    const { project, poll_interval } = api.client.settings
    this.#api = api
    this.#methods = methods
    this.#shape = shape
    this.#lists = new SharedReads(poll_interval * 1000, (scope, signal) => {
      const params = { project, ...placeAt(scope), filter: `name eq "${PREFIX}.*"` }
      const doing = `list projects/${project}/${scope}/${shape.type}`
      return api.client.everyItem(
        doing,
        (pageToken, options) => methods.list({ ...params, pageToken }, options),
        signal,
      )
    })
  }

  id(name: string, zone?: string): string {
    const { project, region } = this.#api.client.settings
    const scope = { global: 'global', region: `regions/${region}`, zone: `zones/${zone}` }[this.#shape.level]
    return `projects/${project}/${scope}/${this.#shape.type}/${name}`
  }

  /** The ids that a name can have: one in each zone, or just one. */
  async ids(name: string, signal: AbortSignal): Promise<string[]> {
    if (this.#shape.level !== 'zone') return [this.id(name)]
    return (await this.#api.region.zones(signal)).map((zone) => this.id(name, zone))
  }

  /** The one spelling of an id that Slipway reports. It refuses any that leads out of this collection. */
  canonical(link: Link): string {
    const [id, region] = [idIn(link), this.#api.region.name]
    const zone = `${region}-${scopeIn(id).slice(-1)}`
    if (id === this.id(nameIn(id), zone) && new RegExp(`^${NAME}$`).test(nameIn(id))) return id
    throw new PluginError('invalid', `${link} is not of the form ${this.id('NAME', `${region}-ZONE`)}.`)
  }

  get(id: string, signal: AbortSignal): Promise<Model | undefined> {
    const params = this.#paramsOf(id)
    return this.#api.client
      .call(`read ${id}`, (options) => this.#methods.get(params, options), signal)
      .catch(ifGone(id))
  }

  async require(id: string, signal: AbortSignal): Promise<Model> {
    const model = await this.get(id, signal)
    if (!model) throw new PluginError('invalid', `GCP has no ${id}.`)
    return model
  }

  /** Those with a name of Slipway's, from reads that all callers share. It can lag behind `get`. */
  async list(signal: AbortSignal): Promise<Model[]> {
    const scopes = (await this.ids('any', signal)).map(scopeIn)
    return (await together(scopes.map((scope) => this.#lists.read(scope, signal)))).flat()
  }

  /** As `list`, for one. */
  async listed(id: string, signal: AbortSignal): Promise<Model | undefined> {
    const scope = scopeIn(this.canonical(id))
    return (await this.#lists.read(scope, signal)).find(({ name }) => name === nameIn(id))
  }

  /** As `get`, but a hundred that are there cost no more calls than one. */
  async sight(id: string, signal: AbortSignal): Promise<Model | undefined> {
    return (await this.listed(id, signal)) ?? this.get(id, signal)
  }

  /** Waits until it is no longer being made, started, stopped or deleted. */
  async settled(id: string, read: 'get' | 'sight', signal: AbortSignal): Promise<Model> {
    return poll(`an operation on ${id} to end`, this.#api.operations.patience(signal), async () => {
      const model = await this[read](id, signal)
      if (!model) throw new PluginError('transient', `${id} was deleted while it was being asked for.`)
      return !UNDER_WAY.test(model.status ?? '') && model
    })
  }

  /** Succeeds if the name is taken already, so the caller has to look whose it is. */
  async create(id: string, model: Model, signal: AbortSignal): Promise<void> {
    const { [this.#shape.parameter]: name, ...place } = this.#paramsOf(id)
    const requestBody = { ...model, name }
    const send = (requestId: string, options: MethodOptions): ReturnType<Mutation> =>
      this.#methods.insert({ ...place, requestId, requestBody }, options)
    const change = { doing: `create ${id}`, send, requestId: uuidOf([id, model]) }
    await tolerate(/ALREADY_EXISTS$/, this.#api.operations.run(change, signal))
  }

  /** A type that cannot be changed is deleted and made anew. */
  async replace(id: string, present: Model, wanted: Model, signal: AbortSignal): Promise<void> {
    const update = this.#methods.update?.bind(this.#methods)
    if (update) {
      const requestBody = { ...present, ...wanted }
      return this.change(id, 'update', (params, options) => update({ ...params, requestBody }, options), signal)
    }
    await this.remove(id, signal)
    await this.create(id, wanted, signal)
  }

  async remove(id: string, signal: AbortSignal): Promise<void> {
    await this.change(id, 'delete', (params, options) => this.#methods.delete(params, options), signal).catch(
      ifGone(id),
    )
  }

  /** Calls any of the type's methods that make a change. `send` is given the parameters that name the resource. */
  change(id: string, verb: string, send: Mutation<Names>, signal: AbortSignal): Promise<void> {
    const params = this.#paramsOf(id)
    return this.#api.operations.run(
      { doing: `${verb} ${id}`, send: (requestId, options) => send({ ...params, requestId }, options) },
      signal,
    )
  }

  #paramsOf(link: string): Names {
    const id = this.canonical(link)
    return { project: this.#api.client.settings.project, ...placeAt(scopeIn(id)), [this.#shape.parameter]: nameIn(id) }
  }
}

/** A UUID of version 8, which is the one for hashes of one's own. */
function uuidOf(content: unknown): string {
  const hex = hash('sha256', JSON.stringify(content))
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5')
}
