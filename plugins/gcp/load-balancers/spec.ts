import { z } from 'zod'
import { Cidr, Port } from '../../kit/ranges.ts'
import { HealthCheck, listenersOn } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { type Listener, type LoadBalancerSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'

/** Only so many forwarding rules can share an internal address. */
const MAX_INTERNAL_LISTENERS = 10

const Spec = z.object({
  listeners: listenersOn(Port).min(1),
  sourceRanges: z.array(Cidr),
  healthCheck: HealthCheck.optional(),
  proxyProtocol: z
    .literal(false, "GCP's passthrough balancer cannot send the PROXY protocol, and keeps the client's address")
    .optional(),
  drainSeconds: z.int().min(0).max(3600).optional(),
})

export function checkSpec({ subject }: ResourceKey, spec: LoadBalancerSpec): void {
  validate(Spec, spec, 'load balancer')
  if (spec.internal && spec.listeners.length > MAX_INTERNAL_LISTENERS) {
    throw new PluginError('invalid', `On GCP, an internal load balancer has at most ${MAX_INTERNAL_LISTENERS} ports.`)
  }
  // Only kube-proxy translates a port on a member, and only a Service's.
  const stray = subject
    ? undefined
    : spec.listeners.find((listener) => listener.port !== listener.targetPort && !isNodePort(listener))
  if (!stray) return
  throw new PluginError(
    'invalid',
    `GCP's passthrough balancer cannot lead port ${stray.port} to ${stray.targetPort}. Have the members listen on ${stray.port}.`,
  )
}

function isNodePort({ targetPort }: Listener): boolean {
  return targetPort >= 30_000 && targetPort <= 32_767
}
