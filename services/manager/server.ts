import { once } from 'node:events'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import { Authenticator } from './access/authenticator.ts'
import { createApp } from './app.ts'
import type { Manager } from './manager.ts'

export type Listening = {
  host: string
  /** Tried in turn, while they are taken. */
  ports: number[]
  tls?: { cert: Buffer; key: Buffer } | undefined
  /** A proxy in front of the manager ends TLS. */
  behindProxy: boolean
}

export interface Server {
  readonly url: string
  /** Plain HTTP on loopback, for this computer's CLI and the providers, which need then trust no certificate. */
  readonly localUrl: string
  /** For connections from now on. */
  renew(tls: NonNullable<Listening['tls']>): void
  close(): Promise<void>
}

const LOOPBACK = '127.0.0.1'
/** How long requests get to finish when the manager stops. */
const GRACE_MS = 3000
/** An upload may take any time, as long as it moves. */
const SILENCE_MS = 10 * 60_000

async function listen(server: http.Server, host: string, [port, ...others]: number[]): Promise<number> {
  Object.assign(server, { requestTimeout: 0, timeout: SILENCE_MS, keepAliveTimeout: 72_000 })
  try {
    await once(server.listen(port, host), 'listening')
    return (server.address() as AddressInfo).port
  } catch (error) {
    if (Object(error).code !== 'EADDRINUSE') throw error
    if (others.length > 0) return listen(server, host, others)
    throw new Error(`Port ${port} is taken. Choose another with --port or SLIPWAY_PORT.`)
  }
}

async function shut(server: http.Server): Promise<void> {
  // A connection that was busy a moment ago would otherwise be kept alive.
  const sweeper = setInterval(() => server.closeIdleConnections(), 20)
  const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS)
  await once(server.close(), 'close')
  clearInterval(sweeper)
  clearTimeout(deadline)
}

export async function startServer(
  parts: Omit<Manager, 'authenticator' | 'closing'>,
  { host, ports, tls, behindProxy }: Listening,
): Promise<Server> {
  const closing = new AbortController()
  const manager = { ...parts, authenticator: new Authenticator(parts.engine), closing: closing.signal }
  const app = await createApp(manager, { trustProxy: behindProxy })
  const serve: http.RequestListener = (request, response) => app.routing(request, response)

  const secure = tls && (await import('node:https')).createServer(tls, serve)
  const front = secure ?? http.createServer(serve)
  const port = await listen(front, host, ports)
  const local = !tls && host === LOOPBACK ? undefined : http.createServer(serve)
  return {
    url: `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`,
    localUrl: `http://${LOOPBACK}:${local ? await listen(local, LOOPBACK, [0]) : port}`,
    renew: (renewed) => secure?.setSecureContext(renewed),
    async close() {
      closing.abort()
      await Promise.all([shut(front), local && shut(local)])
    },
  }
}
