import { hash } from 'node:crypto'
import { z } from 'zod'
import { type Listener, type LoadBalancerSpec, PluginError } from '../../sdk/index.ts'
import { NOBODY } from '../../sdk/posix.ts'
import { Port } from '../ranges.ts'
import { validate } from '../validate.ts'

export type HaproxyConfig = {
  text: string
  /** What `show info` on the control socket gives as `description` once this configuration is live. */
  revision: string
}

// Everything that reaches the text is a number, an address, or a path with no space, quote, backslash or `#`.
const Spec = z.object({
  listeners: z
    .array(z.object({ protocol: z.enum(['TCP', 'UDP']), port: Port, targetPort: Port }))
    .refine(
      (all) => new Set(all.map(({ protocol, port }) => `${protocol}${port}`)).size === all.length,
      'a port is listed twice',
    ),
  members: z.array(z.object({ address: z.ipv4() })),
  sourceRanges: z.array(z.union([z.cidrv4(), z.cidrv6()], 'expected a range such as 192.0.2.0/24')),
  healthCheck: z
    .object({ port: Port, path: z.string().regex(/^\/[\w.~/%?=&:+,-]*$/, 'expected a URL path such as /healthz') })
    .optional(),
  sticky: z.boolean(),
  proxyProtocol: z.boolean().optional(),
})

const Placement = z.object({
  address: z.ipv4(),
  controlSocket: z.string().regex(/^[\w./-]+$/),
  /** Addresses that can reach it, and are to be refused whatever its source ranges say. */
  outsiders: z.array(z.ipv4()).optional(),
  /** A range outside which all are refused, likewise. */
  insiders: z.cidrv4().optional(),
})

type Spec = z.infer<typeof Spec>
type Placement = z.infer<typeof Placement>

const [FEWEST_RETRIES, MOST_RETRIES] = [3, 10]

/** The configuration of one HAProxy that serves `spec`. The order of members and ranges makes no difference to it. */
export function haproxyConfig(spec: Omit<LoadBalancerSpec, 'network'>, placement: Placement): HaproxyConfig {
  const place = validate(Placement, placement, 'HAProxy placement')
  const checked = validate(Spec, spec, 'load balancer')
  const udp = checked.listeners.find(({ protocol }) => protocol === 'UDP')
  if (udp) {
    throw new PluginError(
      'invalid',
      `UDP port ${udp.port} cannot be balanced: this cloud's load balancers are HAProxy, which carries only TCP. Use a NodePort for it.`,
    )
  }

  const body = [
    // A reload takes over the listening sockets through this one, so that no connection is refused meanwhile.
    `  stats socket unix@${place.controlSocket} mode 600 level admin expose-fd listeners`,
    '  maxconn 4000',
    '  no strict-limits',
    // After a reload every member counts as healthy until its first check.
    '  max-spread-checks 50ms',
    `  uid ${NOBODY}`,
    `  gid ${NOBODY}`,
    'defaults',
    '  mode tcp',
    '  option tcpka',
    '  timeout connect 1s',
    '  timeout client 1h',
    '  timeout server 1h',
    '  timeout check 2s',
    // A node drops a connection that it has no pod for, so the others get their turn.
    `  retries ${Math.min(Math.max(FEWEST_RETRIES, checked.members.length), MOST_RETRIES)}`,
    '  option redispatch 1',
    '  default-server inter 1s fastinter 250ms downinter 250ms rise 1 fall 2',
    ...checked.listeners.flatMap((listener) => [...frontend(listener, checked, place), ...backends(listener, checked)]),
    '',
  ].join('\n')
  const revision = hash('sha256', body)
  return { text: `global\n  description ${revision}\n${body}`, revision }
}

function frontend(
  { port }: Listener,
  { sourceRanges, healthCheck }: Spec,
  { address, outsiders = [], insiders }: Placement,
): string[] {
  return [
    `frontend port-${port}`,
    `  bind ${address}:${port}`,
    ...outsiders.map((outsider) => `  tcp-request connection reject if { src ${outsider} }`),
    ...(insiders ? [`  tcp-request connection reject unless { src ${insiders} }`] : []),
    ...sortedSet(sourceRanges).map((range) => `  acl allowed src ${range}`),
    ...(sourceRanges.length > 0 ? ['  tcp-request connection reject unless allowed'] : []),
    // When no member passes the probe, all are tried: one may be about to, or the Service may have ceased to be Local.
    ...(healthCheck ? [`  use_backend probed-${port} if { nbsrv(probed-${port}) gt 0 }`] : []),
    `  default_backend members-${port}`,
  ]
}

function backends({ port, targetPort }: Listener, { members, healthCheck, sticky, proxyProtocol }: Spec): string[] {
  const backend = (name: string, check: string): string[] => [
    `backend ${name}-${port}`,
    ...(sticky ? ['  balance source', '  hash-type consistent'] : ['  balance roundrobin']),
    ...sortedSet(members.map((member) => member.address)).map(
      (member) =>
        `  server ${member} ${member}:${targetPort} id ${serverId(member)}${check}${proxyProtocol ? ' send-proxy-v2' : ''}`,
    ),
  ]
  if (!healthCheck) return backend('members', ' check')
  return [
    ...backend('members', ''),
    ...backend('probed', ` check port ${healthCheck.port}`),
    `  option httpchk GET ${healthCheck.path}`,
  ]
}

/** Consistent hashing goes by id. Numbered by position, members would trade clients whenever one left. */
function serverId(address: string): number {
  return hash('sha256', address, 'buffer').readUInt32BE() >>> 1 || 1
}

function sortedSet(values: string[]): string[] {
  return [...new Set(values)].sort()
}
