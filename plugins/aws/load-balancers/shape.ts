// What a spec comes to in AWS's terms.
import { z } from 'zod'
import { ANYWHERE, Port } from '../../kit/ranges.ts'
import { listenerOn } from '../../kit/specs.ts'
import { validate } from '../../kit/validate.ts'
import { type Listener, type LoadBalancerSpec, PluginError } from '../../sdk/index.ts'
import { SourceRange } from '../networks/ranges.ts'
import type { Rule } from '../security-groups.ts'

const MAX_LISTENERS = 50
const DEFAULT_DRAIN_SECONDS = 300

/** AWS cannot probe by UDP, so kube-proxy's port stands in. Where no member answers there, all get traffic. */
const KUBE_PROXY_PORT = 10256

/** "Fragmentation needed", without which large packets to some clients are lost. */
const PATH_MTU: Rule = { protocol: 'icmp', from: 3, to: 4, source: ANYWHERE }

const Spec = z.object({
  listeners: z.array(listenerOn(Port)),
  sourceRanges: z.array(SourceRange),
  drainSeconds: z.int().min(0).max(3600).default(DEFAULT_DRAIN_SECONDS),
})

type Protocol = 'TCP' | 'UDP' | 'TCP_UDP'

export type Probe = { HealthCheckProtocol: 'TCP' | 'HTTP'; HealthCheckPort: string; HealthCheckPath?: string }

/** A target group. `suffix` tells it from the balancer's others. */
export type Backend = {
  suffix: string
  protocol: Protocol
  port: number
  probe: Probe
  attributes: Record<string, string>
}

type Frontend = { protocol: Protocol; port: number; backend: string }

export type Shape = { frontends: Frontend[]; backends: Backend[]; rules: Rule[] }

const SUFFIXES = { TCP: 't', UDP: 'u', TCP_UDP: 'b' }

export function shapeOf(spec: LoadBalancerSpec): Shape {
  const { listeners, sourceRanges, drainSeconds } = validate(Spec, spec, 'load balancer')
  const ports = [...new Set(listeners.map(({ port }) => port))]
  if (ports.length > MAX_LISTENERS) {
    throw new PluginError('invalid', `A load balancer on AWS has at most ${MAX_LISTENERS} ports, not ${ports.length}.`)
  }
  const backends = new Map<string, Backend>()
  const frontends = ports.map((port) => {
    const { protocol, targetPort } = combine(listeners, port)
    const suffix = `${SUFFIXES[protocol]}${targetPort}`
    const attributes = attributesOf({ ...spec, drainSeconds }, protocol)
    backends.set(suffix, { suffix, protocol, port: targetPort, probe: probeOf(spec, protocol), attributes })
    return { protocol, port, backend: suffix }
  })
  const sources = sourceRanges.length > 0 ? sourceRanges : [ANYWHERE]
  const rules = listeners.flatMap(({ protocol, port }) =>
    sources.map((source) => ({ protocol: protocol.toLowerCase(), from: port, to: port, source })),
  )
  return { frontends, backends: [...backends.values()], rules: [...rules, PATH_MTU] }
}

/** A port has one listener, which may be for both protocols. */
function combine(listeners: Listener[], port: number): { protocol: Protocol; targetPort: number } {
  const [{ protocol, targetPort }, ...others] = listeners.filter((one) => one.port === port) as [
    Listener,
    ...Listener[],
  ]
  if (others.some((other) => other.targetPort !== targetPort)) {
    throw new PluginError(
      'invalid',
      `On AWS, TCP and UDP on port ${port} must lead to one port. Give both one nodePort.`,
    )
  }
  return { protocol: others.some((other) => other.protocol !== protocol) ? 'TCP_UDP' : protocol, targetPort }
}

/**
 * With the PROXY protocol, AWS sends its header to probes too, which kube-proxy's HTTP server refuses. The target port
 * tells the same: a node with no pod of a Local Service does not answer there.
 */
function probeOf({ healthCheck, proxyProtocol }: LoadBalancerSpec, protocol: Protocol): Probe {
  if (healthCheck && !proxyProtocol) {
    return { HealthCheckProtocol: 'HTTP', HealthCheckPort: String(healthCheck.port), HealthCheckPath: healthCheck.path }
  }
  if (protocol !== 'UDP') return { HealthCheckProtocol: 'TCP', HealthCheckPort: 'traffic-port' }
  if (!healthCheck) return { HealthCheckProtocol: 'TCP', HealthCheckPort: String(KUBE_PROXY_PORT) }
  throw new PluginError('invalid', 'On AWS, a UDP port cannot have both the PROXY protocol and a health check.')
}

/**
 * A member that connects to itself through an internal balancer gets no answer if client addresses are kept. So they
 * are kept only where they are of use, which a health check is the sign of: any other node hides them itself.
 */
function attributesOf(spec: LoadBalancerSpec, protocol: Protocol): Record<string, string> {
  const isLocal = spec.healthCheck !== undefined
  return {
    'deregistration_delay.timeout_seconds': String(spec.drainSeconds),
    'proxy_protocol_v2.enabled': String(spec.proxyProtocol ?? false),
    'stickiness.enabled': String(spec.sticky),
    'stickiness.type': 'source_ip',
    // Neither can be set for UDP.
    ...(protocol === 'TCP' && {
      'preserve_client_ip.enabled': String(isLocal),
      // A node fails its probe as soon as its last pod starts to end, while that pod still has work to finish.
      'target_health_state.unhealthy.connection_termination.enabled': String(!isLocal),
    }),
  }
}
