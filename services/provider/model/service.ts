import type { V1Service } from '@kubernetes/client-node'
import { defineKind, type Wire } from '../kube/objects.ts'

export const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges'

export const SERVICE = defineKind(
  { apiVersion: 'v1', kind: 'Service', plural: 'services' },
  ({ metadata, spec, status }: Wire<V1Service>) => ({
    /** Kept only for a Service of type LoadBalancer. */
    spec: spec?.type === 'LoadBalancer' ? spec : undefined,
    annotatedRanges: metadata?.annotations?.[SOURCE_RANGES],
    ingress: status?.loadBalancer?.ingress ?? [],
  }),
)

export type Service = ReturnType<typeof SERVICE.trim>
