import { Agent } from 'node:https'
import { auth, compute, type compute_v1, type MethodOptions } from '@googleapis/compute'
import { isUntrusted, retryAfterMsIn } from '../../kit/http.ts'
import { unlessAborted } from '../../kit/shared-reads.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Settings } from '../settings.ts'
import { faultIn, GcpError } from './errors.ts'
import { type Login, openLogin } from './login.ts'

const CALL_TIMEOUT_MS = 60_000

type Endpoint = 'endpoint' | 'resource_manager_endpoint' | 'iam_endpoint'

export type Reply<Body> = { status: number; headers: object; data: Body }
type Send<Body> = (options: MethodOptions) => Promise<Reply<Body>>
export type Page<Item> = { items?: Item[]; nextPageToken?: string | null }

/** Sends each call once, logged in, and turns whatever goes wrong into one of the four kinds. */
export class Client {
  readonly compute: compute_v1.Compute
  readonly settings: Settings
  readonly #login: Login
  readonly #agent: Agent | undefined
  readonly #transport = new auth.OAuth2().transporter

  constructor(settings: Settings) {
    const { endpoint, ca_certificate: ca } = settings
    this.settings = settings
    this.compute = compute({ version: 'v1', rootUrl: endpoint })
    this.#login = openLogin(settings)
    this.#agent = ca ? new Agent({ ca, keepAlive: true }) : undefined
  }

  /** Calls Compute Engine. `doing` completes "GCP failed to …". */
  async call<Body>(doing: string, send: Send<Body>, signal: AbortSignal): Promise<Body> {
    const body = await this.#exchange('endpoint', doing, send, signal)
    // A stranger's answer must not pass for an empty list.
    if (String(Object(body).kind).startsWith('compute#')) return body
    throw this.#astray('endpoint', doing, 200)
  }

  async everyItem<Item>(
    doing: string,
    send: (pageToken: string | undefined, options: MethodOptions) => Promise<Reply<Page<Item>>>,
    signal: AbortSignal,
  ): Promise<Item[]> {
    const items: Item[] = []
    let pageToken: string | undefined
    do {
      const page: Page<Item> = await this.call(doing, (options) => send(pageToken, options), signal)
      items.push(...(page.items ?? []))
      pageToken = page.nextPageToken ?? undefined
    } while (pageToken)
    return items
  }

  /** Which of these permissions the credential has on a resource of another API's. */
  testPermissions(endpoint: Endpoint, resource: string, permissions: string[], signal: AbortSignal): Promise<unknown> {
    const url = `${this.settings[endpoint]}/v1/${resource}:testIamPermissions`
    const send: Send<unknown> = (options) =>
      this.#transport.request({ ...options, url, method: 'POST', data: { permissions } })
    return this.#exchange(endpoint, `read the credential's permissions on ${resource}`, send, signal)
  }

  async #exchange<Body>(endpoint: Endpoint, doing: string, send: Send<Body>, signal: AbortSignal): Promise<Body> {
    // The SDK's own time limit is a signal that nothing holds on to, which Node 20 may collect before it fires.
    const deadline = AbortSignal.timeout(CALL_TIMEOUT_MS)
    const options: MethodOptions = {
      headers: Object.fromEntries(await unlessAborted(this.#login(), signal)),
      agent: this.#agent,
      signal: AbortSignal.any([signal, deadline]),
      retry: false,
      redirect: 'manual',
      validateStatus: () => true,
    }
    signal.throwIfAborted()
    const { status, headers, data } = await send(options).catch(({ code, name }: NodeJS.ErrnoException) => {
      signal.throwIfAborted()
      throw this.#unreachable(endpoint, doing, deadline.aborted ? 'ETIMEDOUT' : (code ?? name))
    })
    if (status === 200) return data
    const fault = faultIn(data)
    if (!fault) throw this.#astray(endpoint, doing, status)
    const retryAfterMs = retryAfterMsIn(new Headers(headers as Headers).get('retry-after'))
    throw new GcpError(doing, { ...fault, status, retryAfterMs })
  }

  #unreachable(endpoint: Endpoint, doing: string, why: string): PluginError {
    const where = this.#nameOf(endpoint)
    return isUntrusted(why)
      ? new PluginError('denied', `The certificate of ${where}, is not trusted (${why}). Check \`ca_certificate\`.`)
      : new PluginError('transient', `There was no answer from ${where}, when asked to ${doing} (${why}).`)
  }

  #astray(endpoint: Endpoint, doing: string, status: number): PluginError {
    const where = this.#nameOf(endpoint)
    return new PluginError('transient', `${where}, did not answer as GCP does when asked to ${doing} (HTTP ${status}).`)
  }

  #nameOf(endpoint: Endpoint): string {
    return `${this.settings[endpoint]}, the cloud's \`${endpoint}\``
  }
}
