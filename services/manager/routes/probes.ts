import { z } from 'zod'
import { METRICS_TYPE } from '../../client/monitoring.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { Refusal } from '../../engine/refusal.ts'
import { type Route, route } from '../http/route.ts'
import type { Manager } from '../manager.ts'

const probe = (url: string, summary: string, faultOf: (manager: Manager) => Promise<string | undefined>): Route =>
  route({
    method: 'GET',
    url,
    summary,
    access: 'anyone',
    reply: z.object({ status: z.literal('OK') }),
    async handle({ manager }) {
      const fault = await faultOf(manager)
      if (fault) throw new Refusal('unreachable_error', fault)
      return { status: 'OK' as const }
    },
  })

export const probeRoutes: Route[] = [
  probe(`${CLOUDIFY_API}/ok`, 'Say that the process runs', async () => undefined),
  probe('/healthz', 'Say that the process needs no restart', async ({ probes }) => probes.reasonToRestart()),
  probe('/readyz', 'Say that the manager can do its work', ({ probes }) => probes.reasonToAvoid()),
  route({
    method: 'GET',
    url: '/metrics',
    summary: 'Get metrics, for Prometheus',
    access: 'anyone',
    reply: z.string(),
    mediaType: METRICS_TYPE,
    handle: ({ manager }) => manager.probes.metrics(),
  }),
]
