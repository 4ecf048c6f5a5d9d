import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { Agent, type RequestOptions, request } from 'node:https'
import { MINUTE, SECOND } from '../runtime/clock.ts'
import type { Access } from './kubeconfig.ts'

export type Call = {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE'
  path: string
  query?: Record<string, string>
  body?: object
  /** How long the server may stay silent. */
  patienceMs?: number
}

const PATIENCE_MS = 30 * SECOND
const CREDENTIALS_LIFE_MS = MINUTE

/** Authenticated HTTPS to one API server, over connections that stay open. The stock client opens one for each call. */
export class Transport {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 16 })
  readonly #access: Access
  #credentials: { options: RequestOptions; expires: number } | undefined

  constructor(access: Access) {
    this.#access = access
  }

  async send(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const { method, path, query, body, patienceMs = PATIENCE_MS } = call
    const credentials = await this.#authenticate()
    const content = body ? JSON.stringify(body) : ''
    const headers = {
      ...(credentials.headers as OutgoingHttpHeaders | undefined),
      accept: 'application/json',
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      // Node states no length for a DELETE by itself, and the server would not read its preconditions.
      'content-length': Buffer.byteLength(content),
      'user-agent': 'slipway-provider',
    }
    const url = `${this.#access.server}${path}${query ? `?${new URLSearchParams(query).toString()}` : ''}`
    return new Promise((resolve, reject) => {
      const outgoing = request(
        url,
        { agent: this.#agent, ...credentials, method, headers, signal, timeout: patienceMs },
        resolve,
      )
      outgoing.on('timeout', () => outgoing.destroy(new Error(`${method} ${path}: no answer in ${patienceMs} ms`)))
      outgoing.on('error', reject)
      outgoing.end(content)
    })
  }

  close(): void {
    this.#agent.destroy()
  }

  async #authenticate(): Promise<RequestOptions> {
    if (this.#credentials && performance.now() < this.#credentials.expires) return this.#credentials.options
    const options = await this.#access.credentials()
    this.#credentials = { options, expires: performance.now() + CREDENTIALS_LIFE_MS }
    return options
  }
}
