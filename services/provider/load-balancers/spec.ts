import { isIPv4 } from 'node:net'
import type { V1ServicePort } from '@kubernetes/client-node'
import type { Frontend, Listener, Resource } from '../../../plugins/sdk/index.ts'
import type { LedgerMirror } from '../ledger/mirror.ts'
import type { Service } from '../model/service.ts'
import { BALANCER_CLASS, BALANCER_FINALIZER, OWN_BALANCER_FINALIZER } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { ADDRESS, type Settings, SOURCE_RANGES, settingsIn } from './annotations.ts'

export type Balancer = Resource<'load_balancer'>

/** What a Service asks of its balancer. */
export type Wish = { frontend: Frontend; addressName: string | undefined; cloud: string | undefined }

/** A Service with another class is another controller's. In an attached cluster, one with none may be too. */
function isForeign({ spec }: Service, ledger: LedgerMirror): boolean {
  if (!spec) return false
  if (spec.loadBalancerClass) return spec.loadBalancerClass !== BALANCER_CLASS
  return ledger.all('cluster').some((cluster) => cluster.spec.attached?.isDefaultBalancer === false)
}

export function wantsBalancer(service: Service, ledger: LedgerMirror): boolean {
  return service.spec !== undefined && !isForeign(service, ledger) && !service.deletedAt
}

export function finalizerIn(ledger: LedgerMirror): string {
  return ledger.all('cluster').some(({ spec }) => spec.attached) ? OWN_BALANCER_FINALIZER : BALANCER_FINALIZER
}

/** Whether it has our finalizer. The usual one is on other controllers' Services too. */
export function isHeld(service: Service, ledger: LedgerMirror): boolean {
  const finalizer = finalizerIn(ledger)
  return service.finalizers.includes(finalizer) && (finalizer === OWN_BALANCER_FINALIZER || !isForeign(service, ledger))
}

export function wishOf(service: Service): Checked<Wish> {
  const { ports = [], loadBalancerIP, ipFamilies = ['IPv4'], ...spec } = service.spec ?? {}
  if (loadBalancerIP)
    return {
      problem: `spec.loadBalancerIP is not supported. Remove it, and reserve an address with the annotation ${ADDRESS}.`,
    }
  if (!ipFamilies.includes('IPv4')) return { problem: 'Only IPv4 is supported. Add it to spec.ipFamilies.' }
  const ranges = sourceRangesOf(service)
  if (ranges.problem !== undefined) return ranges
  const settings = settingsIn(service.annotations)
  if (settings.problem !== undefined) return settings

  const listeners: Listener[] = []
  for (const port of ports) {
    const listener = listenerOf(port)
    if (listener.problem !== undefined) return listener
    listeners.push(listener.value)
  }
  const probed = spec.externalTrafficPolicy === 'Local' && spec.healthCheckNodePort
  const frontend = {
    listeners,
    sourceRanges: ranges.value,
    sticky: spec.sessionAffinity === 'ClientIP',
    ...(probed ? { healthCheck: { port: probed, path: '/healthz' } } : {}),
    ...optionsIn(settings.value),
  }
  return { value: { frontend, addressName: settings.value.addressName, cloud: settings.value.cloud } }
}

/** Defaults are left out, so that a balancer from before an option existed has the spec that it is wished to have. */
function optionsIn({ internal, proxyProtocol, drainSeconds }: Settings): Partial<Frontend> {
  return {
    ...(internal && { internal }),
    ...(proxyProtocol && { proxyProtocol }),
    ...(drainSeconds !== undefined && { drainSeconds }),
  }
}

function listenerOf({ protocol = 'TCP', port, nodePort }: V1ServicePort): Checked<Listener> {
  if (protocol !== 'TCP' && protocol !== 'UDP') return { problem: `Port ${port} is ${protocol}. Use TCP or UDP.` }
  if (!nodePort) return { problem: `Port ${port} has no nodePort. Set spec.allocateLoadBalancerNodePorts to true.` }
  return { value: { protocol, port, targetPort: nodePort } }
}

/** No ranges means anyone, so a range that cannot be read must never be skipped. */
function sourceRangesOf({ spec, annotations }: Service): Checked<string[]> {
  const annotatedRanges = annotations[SOURCE_RANGES]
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
