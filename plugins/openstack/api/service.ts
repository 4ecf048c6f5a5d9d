import { z } from 'zod'
import { jsonIn, type Reply, send } from '../../kit/http.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Token } from '../login/keystone.ts'
import type { Session } from '../login/session.ts'
import { hasStatus, OpenStackError } from './errors.ts'

export type Api = {
  name: string
  /** Its names in a catalogue, the best first. */
  types: string[]
  /** What its paths start with, if the catalogue leaves that out. */
  version?: string
  microversion?: string
}

export type Query = Record<string, string>

type Call = {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE'
  path: string
  query?: Query
  body?: object
  /** These take the place of the usual ones. */
  headers?: Record<string, string>
}

const Links = z.array(z.object({ rel: z.string(), href: z.string() })).catch([])

/** One of a cloud's REST APIs. */
export class Service {
  readonly name: string
  readonly #api: Api
  readonly #session: Session

  constructor(api: Api, session: Session) {
    this.name = api.name
    this.#api = api
    this.#session = session
  }

  async isOffered(signal: AbortSignal): Promise<boolean> {
    return this.#root(await this.#session.token(signal)) !== undefined
  }

  /** Returns the reply's JSON, if it has any. */
  async call(call: Call, signal: AbortSignal): Promise<unknown> {
    let token = await this.#session.token(signal)
    let reply = await this.#send(call, token, signal)
    // A token can be revoked before its time. What it was refused for has not been done.
    if (reply.status === 401) {
      token = await this.#session.renew(token, signal)
      reply = await this.#send(call, token, signal)
    }
    if (reply.status >= 300) throw new OpenStackError(this.name, `${call.method} ${call.path}`, reply, token.text)
    return jsonIn(reply.text)
  }

  /** Returns one field of the reply, or with no field all of it. */
  async read<Model>(call: Call, field: string, schema: z.ZodType<Model>, signal: AbortSignal): Promise<Model> {
    return this.#parse(await this.call(call, signal), field, schema)
  }

  /** Reads a list to its end. */
  async all<Model>(
    { path, query, field }: { path: string; query: Query; field: string },
    schema: z.ZodType<Model>,
    signal: AbortSignal,
  ): Promise<Model[]> {
    const items: Model[] = []
    for (let page: Query | undefined = query; page; ) {
      const body = await this.call({ method: 'GET', path, query: page }, signal).catch((cause: unknown) => {
        // The thing that a page starts after can be deleted meanwhile.
        if (page === query || !hasStatus(cause, 400, 404)) throw cause
        throw new PluginError('transient', `${this.name}'s list of ${field} changed while it was read.`, { cause })
      })
      items.push(...this.#parse(body, field, z.array(schema)))
      const marker = nextMarker(Object(body), field)
      page = marker ? { ...query, marker } : undefined
    }
    return items
  }

  #parse<Model>(body: unknown, field: string, schema: z.ZodType<Model>): Model {
    const { data, error } = schema.safeParse(field ? Object(body)[field] : body)
    if (!error) return data
    const place = [field, ...(error.issues[0]?.path ?? [])].join('.')
    throw new PluginError('transient', `${this.name} sent a reply that Slipway cannot read, at ${place}.`)
  }

  #root({ endpoints }: Token): string | undefined {
    const { types, version } = this.#api
    const url = types.map((type) => endpoints.get(type)).find(Boolean)
    return url && version ? `${url.replace(/\/v2(\.0)?$/, '')}/${version}` : url
  }

  #send({ method, path, query, body, headers: more }: Call, token: Token, signal: AbortSignal): Promise<Reply> {
    const root = this.#root(token)
    if (!root) throw new PluginError('invalid', `OpenStack's catalogue has no ${this.name} in ${token.region}.`)
    const { microversion } = this.#api
    const headers = {
      accept: 'application/json',
      'x-auth-token': token.text,
      ...(body && { 'content-type': 'application/json' }),
      ...(microversion && { 'openstack-api-version': microversion }),
      ...more,
    }
    const url = Object.assign(new URL(`${root}/${path}`), { search: new URLSearchParams(query).toString() }).href
    return send({ url, method, headers, body: body && JSON.stringify(body), ca: this.#session.ca, signal })
  }
}

/** Only the marker is taken from a link: behind a proxy it often names the wrong host, which must not get the token. */
function nextMarker(body: Record<string, unknown>, field: string): string | null {
  const link = body.next ?? Links.parse(body[`${field}_links`]).find(({ rel }) => rel === 'next')?.href
  return typeof link === 'string' ? new URLSearchParams(link.split('?')[1]).get('marker') : null
}
