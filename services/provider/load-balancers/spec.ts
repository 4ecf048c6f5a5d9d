import { isIPv4 } from 'node:net'
import type { V1ServicePort } from '@kubernetes/client-node'
import type { Listener, Resource } from '../../../plugins/sdk/index.ts'
import { isInitialised, isLeaving, type Node } from '../model/node.ts'
import { type Service, SOURCE_RANGES } from '../model/service.ts'
import { EXCLUSION_LABEL, BALANCER_CLASS } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'

export type BalancerSpec = Resource<'load_balancer'>['spec']

/** All of a balancer that its Service decides. */
export type Frontend = Omit<BalancerSpec, 'members'>

/** What Go's ParseBool reads as false. Any other value of the label excludes. */
const FALSE = ['0', 'f', 'F', 'false', 'False', 'FALSE']

/** A Service with another class is another controller's, finalizer and all. */
export function isForeign({ spec }: Service): boolean {
  return (spec?.loadBalancerClass ?? BALANCER_CLASS) !== BALANCER_CLASS
}

export function wantsBalancer(service: Service): boolean {
  return service.spec !== undefined && !isForeign(service) && !service.deletedAt
}

/** NotReady and cordoned nodes stay: dropping a member cuts its connections, and the probe already steers around it. */
export function isMember(node: Node): boolean {
  return isInitialised(node) && !isLeaving(node) && FALSE.includes(node.labels[EXCLUSION_LABEL] ?? 'false')
}

export function frontendOf(service: Service): Checked<Frontend> {
  const { ports = [], loadBalancerIP, ipFamilies = ['IPv4'], ...spec } = service.spec ?? {}
  if (loadBalancerIP) return { problem: 'spec.loadBalancerIP is not supported. Remove it to be given an address.' }
  if (!ipFamilies.includes('IPv4')) return { problem: 'Only IPv4 is supported. Add it to spec.ipFamilies.' }
  const ranges = sourceRangesOf(service)
  if (ranges.problem !== undefined) return ranges

  const listeners: Listener[] = []
  for (const port of ports) {
    const listener = listenerOf(port)
    if (listener.problem !== undefined) return listener
    listeners.push(listener.value)
  }
  const probed = spec.externalTrafficPolicy === 'Local' && spec.healthCheckNodePort
  return {
    value: {
      listeners,
      sourceRanges: ranges.value,
      sticky: spec.sessionAffinity === 'ClientIP',
      ...(probed ? { healthCheck: { port: probed, path: '/healthz' } } : {}),
    },
  }
}

function listenerOf({ protocol = 'TCP', port, nodePort }: V1ServicePort): Checked<Listener> {
  if (protocol !== 'TCP' && protocol !== 'UDP') return { problem: `Port ${port} is ${protocol}. Use TCP or UDP.` }
  if (!nodePort) return { problem: `Port ${port} has no nodePort. Set spec.allocateLoadBalancerNodePorts to true.` }
  return { value: { protocol, port, targetPort: nodePort } }
}

/** No ranges means anyone, so a range that cannot be read must never be skipped. */
function sourceRangesOf({ spec, annotatedRanges }: Service): Checked<string[]> {
  const listed = spec?.loadBalancerSourceRanges ?? []
  const annotated = annotatedRanges?.trim() ? annotatedRanges.split(',') : []
  const ranges = (listed.length > 0 ? listed : annotated).map((range) => range.trim())
  const wrong = ranges.find((range) => !isCidr(range))
  if (wrong === undefined) return { value: [...new Set(ranges)] }
  const place = listed.length > 0 ? 'spec.loadBalancerSourceRanges' : `the annotation ${SOURCE_RANGES}`
  return { problem: `${JSON.stringify(wrong)} in ${place} is not an IPv4 range. Write it like 203.0.113.0/24.` }
}

function isCidr(range: string): boolean {
  const [, address = '', bits] = /^([\d.]+)\/(0|[1-9]\d?)$/.exec(range) ?? []
  return isIPv4(address) && Number(bits) <= 32
}
