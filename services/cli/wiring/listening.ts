import { unwatchFile, watchFile } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { isIP } from 'node:net'
import { createSecureContext } from 'node:tls'
import type { Logger } from 'pino'
import { messageOf } from '../../engine/refusal.ts'
import type { Listening, Server } from '../../manager/index.ts'
import { setting } from '../settings.ts'
import { CliError } from '../spec.ts'
import { isOn, whole } from './values.ts'

const USUAL_PORT = 7470
const TLS_SETTINGS = ['SLIPWAY_TLS_CERT', 'SLIPWAY_TLS_KEY'] as const

const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'))

async function certificate(): Promise<Listening['tls']> {
  const [certFile, keyFile] = TLS_SETTINGS.map(setting)
  if (!certFile && !keyFile) return undefined
  if (!certFile || !keyFile) throw new CliError('Set both SLIPWAY_TLS_CERT and SLIPWAY_TLS_KEY, or neither.')
  try {
    const tls = { cert: await readFile(certFile), key: await readFile(keyFile) }
    createSecureContext(tls)
    return tls
  } catch (error) {
    throw new CliError(`SLIPWAY_TLS_CERT and SLIPWAY_TLS_KEY must name a certificate and its key: ${messageOf(error)}`)
  }
}

/** Has the server take up a renewed certificate. Returns the function that stops that. */
export function followCertificate(server: Server, log: Logger): () => void {
  const renew = (): void =>
    void certificate().then(
      (tls) => tls && server.renew(tls),
      // One of the two files may be about to follow.
      (error: unknown) => log.warn(`The former certificate stays in use. ${messageOf(error)}`),
    )
  const files = TLS_SETTINGS.flatMap((name) => setting(name) ?? [])
  for (const file of files) watchFile(file, renew)
  return () => files.forEach((file) => unwatchFile(file, renew))
}

export async function listening(given: { port?: number; host?: string; background?: boolean }): Promise<Listening> {
  const tls = await certificate()
  const behindProxy = isOn('SLIPWAY_BEHIND_PROXY')

  const host = given.host ?? setting('SLIPWAY_HOST') ?? (tls ? '0.0.0.0' : '127.0.0.1')
  if (!isLoopback(host) && !tls && !behindProxy) {
    throw new CliError(
      `On ${host}, passwords and secrets would cross the network in the clear. Set SLIPWAY_TLS_CERT and ` +
        'SLIPWAY_TLS_KEY, or SLIPWAY_BEHIND_PROXY=true if a proxy ends TLS.',
    )
  }
  const port = given.port ?? whole('SLIPWAY_PORT', 0, 65535)
  if (port !== undefined && port > 65535) throw new CliError('--port must be from 0 to 65535.')
  if (whole('SLIPWAY_METRICS_PORT', 1, 65535) === (port ?? USUAL_PORT))
    throw new CliError('SLIPWAY_METRICS_PORT must differ from SLIPWAY_PORT, which serves /metrics too.')
  // Nobody was promised the port of a manager that starts by itself: it is found through its home.
  const ports = port === undefined ? [USUAL_PORT, ...(given.background ? [0] : [])] : [port]
  return { host, ports, tls, behindProxy }
}
