import { once } from 'node:events'
import { type IncomingHttpHeaders, type IncomingMessage, request as plain } from 'node:http'
import { request as secure } from 'node:https'
import { text } from 'node:stream/consumers'
import { PluginError } from '../sdk/index.ts'

export type Request = {
  url: string | URL
  method?: string
  headers?: Record<string, string>
  body?: string | undefined
  /** In PEM form. It is trusted in place of the system's authorities. */
  ca?: string | undefined
  signal: AbortSignal
}

export type Reply = { status: number; headers: IncomingHttpHeaders; text: string }

const LONGEST_SILENCE_MS = 120_000
const UNTRUSTED = /CERT|UNABLE_TO_VERIFY/

/** One exchange, whatever its status. It follows no redirect, which would show a credential to another host. */
export async function send({ url, method = 'GET', headers = {}, body, ca, signal }: Request): Promise<Reply> {
  const { origin, protocol } = new URL(url)
  const call = (protocol === 'http:' ? plain : secure)(url, {
    method,
    headers,
    ca,
    signal,
    timeout: LONGEST_SILENCE_MS,
  })
  call.once('timeout', () => call.destroy(new Error('it does not answer')))
  try {
    const [response] = (await once(call.end(body), 'response')) as [IncomingMessage]
    // A failure from here on also ends the response, which is where it is reported.
    call.on('error', () => {})
    return { status: Number(response.statusCode), headers: response.headers, text: await text(response) }
  } catch (cause) {
    signal.throwIfAborted()
    const { code = '', message } = cause as NodeJS.ErrnoException
    if (UNTRUSTED.test(code)) {
      const remedy = "Use the name that it is made out to, and give its authority's certificate as `ca_certificate`."
      throw new PluginError('denied', `The certificate of ${origin} is not trusted: ${message}. ${remedy}`, { cause })
    }
    throw new PluginError('transient', `Cannot reach the endpoint ${origin}: ${message || code}.`, { cause })
  }
}

/** Whether an error's code says that the other end's certificate was refused. */
export function isUntrusted(code: string): boolean {
  return UNTRUSTED.test(code)
}

/** The wait that a `Retry-After` header asks for, if it gives one in seconds. */
export function retryAfterMsIn(header: string | null | undefined): number | undefined {
  const seconds = Number(header)
  return seconds > 0 ? seconds * 1000 : undefined
}

/** Undefined for what is not JSON. The parser's own error would quote the text, which may hold a secret. */
export function jsonIn(text: string | null | undefined): unknown {
  try {
    return JSON.parse(text ?? '')
  } catch {
    return undefined
  }
}
