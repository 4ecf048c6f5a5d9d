import { createHash } from 'node:crypto'
import { z } from 'zod'
import { type Listener, type LoadBalancerSpec, PluginError } from '../sdk/index.ts'
import { validate } from './validate.ts'

export type HaproxyConfig = {
  text: string
  /** What `show info` on the control socket gives as `description` once this configuration is live. */
  revision: string
}

const Port = z.int().min(1).max(65535)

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
})

const Placement = z.object({ address: z.ipv4(), controlSocket: z.string().regex(/^[\w./-]+$/) })

/** The configuration of one HAProxy that serves `spec`. The order of members and ranges makes no difference to it. */
export function haproxyConfig(
  spec: Omit<LoadBalancerSpec, 'network'>,
  placement: z.infer<typeof Placement>,
): HaproxyConfig {
  const { address, controlSocket } = validate(Placement, placement, 'HAProxy placement')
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
    `  stats socket unix@${controlSocket} mode 600 level admin expose-fd listeners`,
    '  maxconn 4000',
    '  no strict-limits',
    '  uid 65534',
    '  gid 65534',
    'defaults',
    '  mode tcp',
    '  option tcpka',
    '  timeout connect 2s',
    '  timeout client 1h',
    '  timeout server 1h',
    '  timeout check 2s',
    '  retries 3',
    '  option redispatch 1',
    '  default-server inter 1s fastinter 250ms downinter 250ms rise 1 fall 2',
    ...checked.listeners.flatMap((listener) => proxy(listener, checked, address)),
    '',
  ].join('\n')
  const revision = createHash('sha256').update(body).digest('hex')
  return { text: `global\n  description ${revision}\n${body}`, revision }
}

function proxy({ port, targetPort }: Listener, spec: z.infer<typeof Spec>, address: string): string[] {
  const { members, sourceRanges, healthCheck, sticky } = spec
  const check = healthCheck ? `check port ${healthCheck.port}` : 'check'
  return [
    `listen port-${port}`,
    `  bind ${address}:${port}`,
    ...sortedSet(sourceRanges).map((range) => `  acl allowed src ${range}`),
    ...(sourceRanges.length > 0 ? ['  tcp-request connection reject unless allowed'] : []),
    ...(sticky ? ['  balance source', '  hash-type consistent'] : ['  balance roundrobin']),
    ...(healthCheck ? [`  option httpchk GET ${healthCheck.path}`] : []),
    ...sortedSet(members.map((member) => member.address)).map(
      (member) => `  server ${member} ${member}:${targetPort} id ${serverId(member)} ${check}`,
    ),
  ]
}

/** Consistent hashing goes by id. Numbered by position, members would trade clients whenever one left. */
function serverId(address: string): number {
  return createHash('sha256').update(address).digest().readUInt32BE() >>> 1 || 1
}

function sortedSet(values: string[]): string[] {
  return [...new Set(values)].sort()
}
