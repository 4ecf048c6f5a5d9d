import { readFile } from 'node:fs/promises'
import { isIP } from 'node:net'
import type { EngineSettings } from '../../engine/engine.ts'
import type { Listening } from '../../manager/index.ts'
import { isAllowed, readImportMap } from '../../packages/index.ts'
import { setting } from '../home.ts'
import { CliError } from '../spec.ts'

const USUAL_PORT = 7470

function whole(name: string, least: number, most: number): number | undefined {
  const text = setting(name)
  if (text === undefined) return undefined
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
  throw new CliError(`${name} must be a whole number from ${least} to ${most}.`)
}

function isOn(name: string): boolean {
  const text = setting(name) ?? 'false'
  if (/^(true|yes|1|false|no|0)$/i.test(text)) return /^[ty1]/i.test(text)
  throw new CliError(`${name} must be true or false.`)
}

/** Reads a secret out of the environment, where every script that an operation runs would find it. */
export function takeSecret(name: string): string | undefined {
  const value = setting(name)
  delete process.env[name]
  return value
}

export function takeUrl(name: string, schemes: string[]): string | undefined {
  const url = takeSecret(name)
  if (url === undefined || schemes.some((scheme) => url.startsWith(`${scheme}://`))) return url
  throw new CliError(`${name} must be a URL that starts with ${schemes[0]}://.`)
}

export async function engineSettings(): Promise<Omit<EngineSettings, 'workDir' | 'hostId'>> {
  const importMap = setting('SLIPWAY_IMPORT_MAP')
  const hosts = (setting('SLIPWAY_ALLOWED_HOSTS') ?? 'public')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
  // A malformed range is refused now, not at the first download.
  for (const host of hosts) isAllowed('', '0.0.0.0', [host])
  return {
    concurrency: whole('SLIPWAY_CONCURRENCY', 1, 10_000) ?? 20,
    taskRetries: whole('SLIPWAY_TASK_RETRIES', 0, 10_000) ?? 10,
    importMap: importMap ? await readImportMap(importMap) : {},
    fetchAllow: hosts.includes('any') ? 'any' : hosts,
  }
}

const isLoopback = (host: string): boolean =>
  host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'))

async function certificate(): Promise<Listening['tls']> {
  const [cert, key] = [setting('SLIPWAY_TLS_CERT'), setting('SLIPWAY_TLS_KEY')]
  if (!cert !== !key) throw new CliError('Set both SLIPWAY_TLS_CERT and SLIPWAY_TLS_KEY, or neither.')
  return cert && key ? { cert: await readFile(cert), key: await readFile(key) } : undefined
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
  // Nobody was promised the port of a manager that starts by itself: it is found through its home.
  const ports = port === undefined ? [USUAL_PORT, ...(given.background ? [0] : [])] : [port]
  return { host, ports, tls, behindProxy }
}
