// What a spec comes to, in Google's terms. It makes no call.
import { ANYWHERE } from '../../kit/ranges.ts'
import type { Listener, LoadBalancerSpec } from '../../sdk/index.ts'
import type { BackendService, Firewall, ForwardingRule, HealthCheck } from '../account.ts'
import { urlOf } from '../api/links.ts'
import { allow } from '../networks/firewall.ts'
import type { Place } from '../networks/place.ts'

export type Protocol = Listener['protocol']

export const PROTOCOLS: Protocol[] = ['TCP', 'UDP']

/** Where Google's probes come from. */
const PROBERS = {
  EXTERNAL: ['35.191.0.0/16', '209.85.152.0/22', '209.85.204.0/22'],
  INTERNAL: ['35.191.0.0/16', '130.211.0.0/22'],
}
const KUBE_PROXY_HEALTH_PORT = 10256

export function schemeOf({ internal }: { internal?: boolean }): 'INTERNAL' | 'EXTERNAL' {
  return internal ? 'INTERNAL' : 'EXTERNAL'
}

/** A balancer has one probe for all its ports, and none can be UDP. While no member passes, Google tries them all. */
function probedPort({ healthCheck, listeners }: LoadBalancerSpec): number {
  return healthCheck?.port ?? listeners.find(({ protocol }) => protocol === 'TCP')?.targetPort ?? KUBE_PROXY_HEALTH_PORT
}

export function healthCheckOf(spec: LoadBalancerSpec): HealthCheck {
  const [port, requestPath] = [probedPort(spec), spec.healthCheck?.path]
  return {
    checkIntervalSec: 3,
    timeoutSec: 2,
    healthyThreshold: 1,
    unhealthyThreshold: 2,
    type: requestPath ? 'HTTP' : 'TCP',
    httpHealthCheck: requestPath ? { port, requestPath } : undefined,
    tcpHealthCheck: requestPath ? undefined : { port },
  }
}

export function backendServiceOf(
  spec: LoadBalancerSpec,
  protocol: Protocol,
  healthCheck: string,
  groups: string[],
): BackendService {
  return {
    loadBalancingScheme: schemeOf(spec),
    protocol,
    healthChecks: [healthCheck],
    backends: groups.map((group) => ({ group: urlOf(group), balancingMode: 'CONNECTION' })),
    sessionAffinity: spec.sticky ? 'CLIENT_IP' : 'NONE',
    connectionDraining: { drainingTimeoutSec: spec.drainSeconds ?? 15 },
  }
}

export type Site = { spec: LoadBalancerSpec; place: Place; address: string }

/** A rule cannot be changed, so each listener has its own, and outlasts the coming and going of others. */
export function forwardingRuleOf(
  { spec, place, address }: Site,
  { protocol, port }: Listener,
  backendService: string,
): ForwardingRule {
  return {
    loadBalancingScheme: schemeOf(spec),
    IPAddress: address,
    IPProtocol: protocol,
    ports: [`${port}`],
    backendService,
    ...(spec.internal ? { network: place.vpc, subnetwork: place.subnet } : { networkTier: 'PREMIUM' }),
  }
}

/** Packets keep the balancer's address as their destination, so these open nothing at a member's own. */
export function firewallsOf({ spec, place, address: to }: Site): { clients: Firewall; probes: Firewall } {
  return {
    clients: allow(place, {
      from: spec.sourceRanges.length > 0 ? spec.sourceRanges : [ANYWHERE],
      to,
      ports: spec.listeners,
    }),
    probes: allow(place, { from: PROBERS[schemeOf(spec)], to, ports: [{ port: probedPort(spec) }] }),
  }
}
