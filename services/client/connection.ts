import type { JsonObject } from '../../plugins/sdk/index.ts'
import { contentOf, encode, type Upload } from './content.ts'
import { SESSION_HEADER } from './paths.ts'
import type { Failure } from './schemas/index.ts'
import type { Incoming, Outgoing, Transport } from './transport.ts'

export type Credentials = { token: string } | { username: string; password: string }

export type Address = { url: string; credentials: Credentials; tenant?: string | undefined }

/** A browser has a session, or as yet nothing. */
type Proof = Credentials | { session: string } | undefined

type Scalar = string | number | boolean

export type Query = Record<string, Scalar | Scalar[] | undefined>

export type Options = {
  query?: Query | undefined
  body?: unknown
  /** With a `body` too, the two go as the parts of a form. */
  upload?: Upload | undefined
  signal?: AbortSignal | undefined
}

/** The manager has answered, and said no. */
export class ApiError extends Error {
  override readonly name = 'ApiError'
  readonly status: number
  readonly code: string
  readonly details: JsonObject

  constructor(status: number, failure: Omit<Failure, 'server_traceback'>) {
    super(failure.message)
    this.status = status
    this.code = failure.error_code
    this.details = failure.details ?? {}
  }
}

/** The manager has not answered, so a change that was asked for may or may not have been made. */
export class Unreachable extends Error {
  override readonly name = 'Unreachable'

  constructor(url: string, cause: unknown) {
    const { message, code } = Object(cause)
    super(
      `The manager at ${url} does not answer: ${code === 'ECONNRESET' ? 'the connection broke off' : message || code}.`,
      { cause },
    )
  }
}

/** A stream has a line every two seconds, even when nothing happens. */
const STREAM_SILENCE_MS = 30_000

function headersOf(proof: Proof): Record<string, string> {
  if (!proof) return {}
  if ('session' in proof) return { [SESSION_HEADER]: proof.session }
  if ('token' in proof) return { 'authentication-token': proof.token }
  return { authorization: `Basic ${btoa(String.fromCharCode(...encode(`${proof.username}:${proof.password}`)))}` }
}

/** Requests to one manager, as one caller. */
export class Connection {
  readonly url: string
  readonly tenant: string | undefined
  readonly #headers: Record<string, string>
  readonly #transport: Transport

  constructor(
    { url, credentials, tenant }: Omit<Address, 'credentials'> & { credentials: Proof },
    transport: Transport,
  ) {
    this.url = url.replace(/\/+$/, '')
    this.tenant = tenant
    this.#transport = transport
    this.#headers = { ...headersOf(credentials), ...(tenant && { tenant }), 'user-agent': 'slipway' }
  }

  async call<Reply>(method: string, path: string, options: Options = {}): Promise<Reply> {
    let text = ''
    for await (const piece of this.#exchange(this.#request(method, path, options), ({ text }) => text)) text += piece
    return this.#parse(text)
  }

  /** Each line of a reply that goes on. */
  async *lines<Line>(path: string, options: Options): AsyncIterable<Line> {
    let rest = ''
    const request = { ...this.#request('GET', path, options), silenceMs: STREAM_SILENCE_MS }
    for await (const piece of this.#exchange(request, ({ text }) => text)) {
      const lines = piece.split('\n')
      lines[0] = rest + lines[0]
      rest = lines.pop() ?? ''
      for (const line of lines) yield this.#parse<Line>(line)
    }
  }

  download(path: string): AsyncIterable<Uint8Array> {
    return this.#exchange(this.#request('GET', path, {}), ({ bytes }) => bytes ?? [])
  }

  #request(method: string, path: string, { query = {}, body, upload, signal }: Options): Outgoing {
    const url = new URL(this.url + path)
    for (const [name, values = []] of Object.entries(query)) {
      for (const value of [values].flat()) url.searchParams.append(name, String(value))
    }
    const content = contentOf(body, upload)
    const described = content && { 'content-type': content.type, 'content-length': String(content.size) }
    const headers = { ...this.#headers, ...described }
    return { method, url, signal, headers, body: content?.body, onProgress: upload?.onProgress }
  }

  async *#exchange<Piece>(
    request: Outgoing,
    read: (reply: Incoming) => AsyncIterable<Piece> | Piece[],
  ): AsyncIterable<Piece> {
    let refusal = ''
    let status: number
    try {
      const reply = await this.#transport(request)
      status = reply.status
      if (status < 300) return yield* read(reply)
      for await (const piece of reply.text) refusal += piece
    } catch (error) {
      request.signal?.throwIfAborted()
      throw new Unreachable(this.url, error)
    }
    // What is not Slipway's own refusal comes from a proxy in front of it.
    if (!refusal.includes('"error_code"')) throw new Unreachable(this.url, new Error(`what is there said ${status}`))
    throw new ApiError(status, this.#parse(refusal))
  }

  #parse<Value>(text: string): Value {
    try {
      return JSON.parse(text)
    } catch {
      throw new Unreachable(this.url, new Error('what is there does not speak JSON'))
    }
  }
}

/** Undefined when the manager refuses with that code. */
export function unless<Value>(code: string, request: Promise<Value>): Promise<Value | undefined> {
  return request.catch((error: unknown) => {
    if (error instanceof ApiError && error.code === code) return undefined
    throw error
  })
}
