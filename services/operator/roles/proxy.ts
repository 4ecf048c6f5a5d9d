import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { type ClientRequest, createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import type { Transport } from '../../provider/kube/transport.ts'
import { messageOf } from '../../provider/runtime/errors.ts'
import { intercept, type Patron } from './ownership.ts'

type ProxyAccess = { kubeconfig: string; redact(text: string): string }

type Visit = { patron: Patron; path: string }

/** The API server's own limit is 3 MB. */
const LARGEST_BODY = 4 * 2 ** 20
const DROPPED_HEADERS = ['host', 'authorization', 'transfer-encoding', 'accept-encoding']

/**
 * The roles' way into the cluster, which knows whose run each request belongs to. A run's ticket is the first part of
 * the path, since kubectl and helm send no credentials over plain HTTP.
 */
export class ApiProxy {
  readonly #transport: Transport
  readonly #server: Server
  readonly #patrons = new Map<string, Patron>()
  /** Tickets are used again, because Python's client discovers the whole API anew for each address. */
  readonly #spareTickets: string[] = []

  private constructor(transport: Transport) {
    this.#transport = transport
    this.#server = createServer((request, response) => {
      this.#answer(request, response).catch((error: unknown) => refuse(response, 502, messageOf(error)))
    }).on('upgrade', (request, socket, head) => {
      socket.on('error', () => {})
      this.#tunnel(request, socket, head).catch(() => socket.destroy())
    })
  }

  static async open(transport: Transport): Promise<ApiProxy> {
    const proxy = new ApiProxy(transport)
    await once(proxy.#server.listen(0, '127.0.0.1'), 'listening')
    return proxy
  }

  /** Lets a run in for as long as `work` takes. */
  async lend<Result>(patron: Patron, work: (access: ProxyAccess) => Promise<Result>): Promise<Result> {
    const ticket = this.#spareTickets.pop() ?? randomUUID()
    const name = 'operator'
    const server = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${ticket}`
    const kubeconfig = JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster: { server } }],
      users: [{ name, user: {} }],
      contexts: [{ name, context: { cluster: name, user: name, namespace: patron.owner.namespace } }],
      'current-context': name,
    })
    this.#patrons.set(ticket, patron)
    try {
      return await work({ kubeconfig, redact: (text) => text.replaceAll(ticket, '[hidden]') })
    } finally {
      this.#patrons.delete(ticket)
      this.#spareTickets.push(ticket)
    }
  }

  close(): void {
    this.#server.close().closeAllConnections()
  }

  #admit({ url = '' }: IncomingMessage): Visit | undefined {
    const [, ticket = '', path = ''] = /^\/([^/]+)(\/.*)$/.exec(url) ?? []
    const patron = this.#patrons.get(ticket)
    return patron && { patron, path }
  }

  async #forward(request: IncomingMessage, path: string, body?: Buffer): Promise<ClientRequest> {
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !DROPPED_HEADERS.includes(name)),
    )
    const start = await this.#transport.authenticated()
    const outgoing = start(path, {
      method: request.method,
      headers: { ...headers, 'content-length': body?.length ?? 0 },
    })
    // A reset is told to the request even once it has its answer, and with no listener would end the process.
    return outgoing.on('error', () => {}).end(body)
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const visit = this.#admit(request)
    if (!visit) return refuse(response, 401, 'This address is for the runs of an operator.')
    if (Number(request.headers['content-length']) > LARGEST_BODY)
      return refuse(response, 413, 'It is larger than 4 MB.')
    const { method = '', headers } = request
    const call = { method, path: visit.path, type: headers['content-type'] ?? '', body: await buffer(request) }
    const interception = await intercept(call, visit.patron)
    const outgoing = await this.#forward(request, visit.path, interception?.body ?? call.body)
    response.once('close', () => response.writableFinished || outgoing.destroy())
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage]
    const status = answer.statusCode ?? 502
    if (!interception || status >= 300 || answer.headers['content-type'] !== 'application/json')
      return pipeline(answer, response.writeHead(status, answer.headers))
    const content = await buffer(answer)
    await interception.answered(JSON.parse(content.toString()))
    response.writeHead(status, answer.headers).end(content)
  }

  /** For `exec`, `cp` and port forwarding. */
  async #tunnel(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const visit = this.#admit(request)
    if (!visit) return void socket.end('HTTP/1.1 401 Unauthorized\r\n\r\n')
    const outgoing = await this.#forward(request, visit.path)
    outgoing.on('error', () => socket.destroy())
    outgoing.on('response', (answer) => {
      socket.write(`HTTP/1.1 ${answer.statusCode} ${answer.statusMessage}\r\nconnection: close\r\n\r\n`)
      pipeline(answer, socket).catch(() => {})
    })
    outgoing.on('upgrade', (answer, upstream, early) => {
      const lines = Object.entries(answer.headers).map(([name, value]) => `${name}: ${String(value)}\r\n`)
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`)
      socket.write(early)
      upstream.write(head)
      pipeline(socket, upstream).catch(() => {})
      pipeline(upstream, socket).catch(() => {})
    })
  }
}

function refuse(response: ServerResponse, code: number, message: string): void {
  if (response.headersSent) return void response.destroy()
  const status = { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message }
  response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(status))
}
