import { once } from 'node:events'
import { createServer } from 'node:http'
import { METRICS_TYPE, type Probes } from '../../client/monitoring.ts'
import { CliError } from '../spec.ts'
import type { AtEnd } from './service.ts'
import { whole } from './values.ts'

type Answer = { status: number; type?: string; text: string }

const verdict = (fault: string | undefined): Answer => ({ status: fault ? 503 : 200, text: `${fault ?? 'OK'}\n` })

async function answer(path: string, probes: Probes): Promise<Answer> {
  if (path === '/healthz') return verdict(probes.reasonToRestart())
  if (path === '/readyz') return verdict(await probes.reasonToAvoid())
  if (path === '/metrics') return { status: 200, type: METRICS_TYPE, text: await probes.metrics() }
  return { status: 404, text: 'This port has /metrics, /healthz and /readyz.\n' }
}

/** Serves them on SLIPWAY_METRICS_PORT, if that is set. */
export async function serveProbes(probes: Probes, atEnd: AtEnd): Promise<void> {
  const port = whole('SLIPWAY_METRICS_PORT', 1, 65535)
  if (!port) return
  const server = createServer(({ url = '' }, response) => {
    void answer(url.replace(/\?.*/s, ''), probes)
      .catch((error: Error): Answer => ({ status: 500, text: `${error.message}\n` }))
      .then(({ status, type = 'text/plain', text }) => response.writeHead(status, { 'content-type': type }).end(text))
  })
  await once(server.listen(port), 'listening').catch((error: Error) => {
    throw new CliError(`SLIPWAY_METRICS_PORT is ${port}, which cannot be listened on: ${error.message}`)
  })
  atEnd(() => server.close().closeAllConnections())
}
