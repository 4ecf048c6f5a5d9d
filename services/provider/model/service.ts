import type { V1Service } from '@kubernetes/client-node'
import { FORMAT_MARKS } from '../../../plugins/sdk/release.ts'
import { defineKind, type Wire } from '../kube/objects.ts'

/** Takes in a near miss, such as `lb.slipway.io/internal`. */
export const MEANT_FOR_US = /(^|\.)slipway(\.io)?\//i

const isAboutBalancers = (key: string): boolean =>
  !Object.hasOwn(FORMAT_MARKS, key) && (MEANT_FOR_US.test(key) || /load-?balancer/i.test(key))

export const SERVICE = defineKind(
  { apiVersion: 'v1', kind: 'Service', plural: 'services' },
  ({ metadata, spec, status }: Wire<V1Service>) => ({
    /** Kept only for a Service of type LoadBalancer. */
    spec: spec?.type === 'LoadBalancer' ? spec : undefined,
    annotations: Object.fromEntries(
      Object.entries(metadata?.annotations ?? {}).filter(([key]) => isAboutBalancers(key)),
    ),
    ingress: status?.loadBalancer?.ingress ?? [],
  }),
)

export type Service = ReturnType<typeof SERVICE.trim>
