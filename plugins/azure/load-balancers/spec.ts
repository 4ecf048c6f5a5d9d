import { z } from 'zod'
import { Cidr } from '../../kit/ranges.ts'
import { differIn, HealthCheck, listenersOn, Members } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import type { LoadBalancerSpec } from '../../sdk/index.ts'

const Port = z.int().min(1).max(65534)

const Spec = z.object({
  listeners: listenersOn(Port)
    .min(1)
    .refine(differIn('targetPort'), 'Azure needs a target port of its own for each listener'),
  members: Members,
  sourceRanges: z.array(Cidr),
  healthCheck: HealthCheck.extend({ port: Port }).optional(),
  proxyProtocol: z.literal(false, "Azure's load balancer cannot send the PROXY protocol").optional(),
})

export function checkSpec(spec: LoadBalancerSpec): void {
  validate(Spec, spec, 'load balancer')
}
