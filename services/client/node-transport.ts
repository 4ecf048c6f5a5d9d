import http, { type IncomingMessage } from 'node:http'
import { pipeline } from 'node:stream/promises'
import type { Transport } from './transport.ts'

/** Each is PEM text. */
export type Certificates = { ca?: string | undefined; cert?: string; key?: string; servername?: string | undefined }

/** Keeps connections alive. `fetch` would add 150 ms to the start of every command. */
export function nodeTransport(certificates: Certificates = {}): Transport {
  let agent: http.Agent | undefined
  return async ({ method, url, headers, body, signal, silenceMs }) => {
    const { Agent, request } = url.protocol === 'https:' ? await import('node:https') : http
    // An idle connection is dropped well before the manager would drop it, which could cross a request on its way.
    agent ??= new Agent({ keepAlive: true, timeout: 4000, ...certificates })
    return new Promise((resolve, reject) => {
      let response: IncomingMessage | undefined
      const outgoing = request(url, { method, headers, agent, signal }, (incoming) => {
        response = incoming
        // A refusal can come before the upload is over, and the rest of it would be sent in vain.
        incoming.once('end', () => outgoing.writableEnded || outgoing.destroy())
        resolve({
          status: incoming.statusCode ?? 0,
          bytes: incoming,
          get text() {
            return incoming.setEncoding('utf8')
          },
        })
      })
      outgoing.on('error', reject)
      if (silenceMs)
        outgoing.setTimeout(silenceMs, () => (response ?? outgoing).destroy(new Error('it has fallen silent')))
      if (typeof body === 'object') pipeline('stream' in body ? body.stream() : body, outgoing).catch(reject)
      else outgoing.end(body)
    })
  }
}
