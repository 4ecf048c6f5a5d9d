import { z } from 'zod'
import { Cidr, Port } from '../../kit/ranges.ts'
import { HealthCheck, listenersOn, Members } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import type { LoadBalancerSpec } from '../../sdk/index.ts'

const Spec = z
  .object({
    listeners: listenersOn(Port),
    members: Members,
    sourceRanges: z.array(Cidr),
    healthCheck: HealthCheck.optional(),
    proxyProtocol: z.boolean().optional(),
  })
  .refine(
    ({ listeners, proxyProtocol }) => !proxyProtocol || listeners.every(({ protocol }) => protocol === 'TCP'),
    'Octavia cannot send the PROXY protocol over UDP',
  )

export function checkSpec(spec: LoadBalancerSpec): void {
  validate(Spec, spec, 'load balancer')
}
