import type {
  BackendAddressPool,
  FrontendIPConfiguration,
  LoadBalancer,
  LoadBalancingRule,
  Probe,
} from '@azure/arm-network'
import { ANYWHERE } from '../../kit/ranges.ts'
import { type Listener, type LoadBalancerSpec, type Owner, PluginError, type ResourceKey } from '../../sdk/index.ts'
import { isSame } from '../arm/ids.ts'
import { replaced, revised } from '../arm/parts.ts'
import type { Allowance } from '../networks/firewall.ts'
import { KIND_TAG, markOf, PREFIX } from '../ownership.ts'

// A machine can be behind only one public and one internal Azure balancer. So a network has one of each, and each of
// Slipway's balancers is a share of one: a pool, a frontend, and a rule and a probe for each listener.

export const SHARED = { public: `${PREFIX}public`, internal: `${PREFIX}internal` }

type Share = {
  /** The id of the Azure balancer. */
  balancer: string
  /** The pool's name, with which those of the other parts start. */
  name: string
  /** The share's own, or an internal reserved address. */
  frontend: FrontendIPConfiguration
}

type ShareKind = 'balancer' | 'address'

const PROTOCOLS = { TCP: 'Tcp', UDP: 'Udp' } as const
const IDLE_MINUTES = 30

/** The parts of a balancer take no tags, so the name tells the owner. */
export function shareName(kind: ShareKind, { id, owner }: ResourceKey): string {
  return `${ownerPrefix(kind, owner)}${id}`
}

export function ownerPrefix(kind: ShareKind, owner: Owner): string {
  return `${PREFIX}${kind}-${markOf(owner)}-`
}

export function keyInName(name: string): string {
  return /^slipway-(?:balancer|address)-[0-9a-f]{16}-(\w+)$/.exec(name)?.[1] ?? ''
}

export function blankBalancer(location: string): LoadBalancer {
  return { location, sku: { name: 'Standard' }, tags: { [KIND_TAG]: 'shared' } }
}

export function named<Part extends { name?: string }>(parts: Part[] | undefined, name: string): Part | undefined {
  return parts?.find((part) => isSame(part.name, name))
}

export function frontendOf(balancer: LoadBalancer | undefined, poolName: string): FrontendIPConfiguration | undefined {
  const pool = named(balancer?.backendAddressPools, poolName)
  const rule = balancer?.loadBalancingRules?.find(({ backendAddressPool }) => isSame(backendAddressPool?.id, pool?.id))
  const frontends = balancer?.frontendIPConfigurations
  return named(frontends, poolName) ?? frontends?.find(({ id }) => isSame(id, rule?.frontendIPConfiguration?.id))
}

export function membersOf(pool: BackendAddressPool | undefined): string[] {
  return pool?.loadBalancerBackendAddresses?.flatMap(({ ipAddress }) => ipAddress ?? []) ?? []
}

export function withFrontend(balancer: LoadBalancer, frontend: FrontendIPConfiguration): LoadBalancer {
  return revised(balancer, { frontendIPConfigurations: including(balancer.frontendIPConfigurations, frontend) })
}

/** All but the members, which Azure takes only in a call for the pool itself. */
export function withShare(balancer: LoadBalancer, share: Share, spec: LoadBalancerSpec): LoadBalancer {
  const probes = new Map(
    spec.listeners.flatMap((listener) => probeOf(share, spec, listener) ?? []).map((probe) => [probe.name, probe]),
  )
  const rules = spec.listeners.map((listener) => ruleOf(share, spec, listener))
  return revised(withFrontend(balancer, share.frontend), {
    backendAddressPools: including(balancer.backendAddressPools, { name: share.name }),
    probes: replaced(balancer.probes, share.name, [...probes.values()]),
    loadBalancingRules: replaced(balancer.loadBalancingRules, share.name, rules),
  })
}

/** Azure does not let a balancer lose its last frontend, so the balancer goes with that. */
export function withoutShare(balancer: LoadBalancer, name: string): LoadBalancer | undefined {
  const rest = revised(balancer, {
    frontendIPConfigurations: replaced(balancer.frontendIPConfigurations, name, []),
    backendAddressPools: replaced(balancer.backendAddressPools, name, []),
    probes: replaced(balancer.probes, name, []),
    loadBalancingRules: replaced(balancer.loadBalancingRules, name, []),
  })
  return rest.frontendIPConfigurations?.length ? rest : undefined
}

/** Azure does not change a packet's source, so a member could not tell two frontends' flows to one port apart. */
export function checkTargetsFree(balancer: LoadBalancer | undefined, name: string, spec: LoadBalancerSpec): void {
  for (const rule of balancer?.loadBalancingRules ?? []) {
    const isRival = ({ protocol, targetPort }: Listener): boolean =>
      rule.protocol === PROTOCOLS[protocol] && rule.backendPort === targetPort
    if (rule.name?.startsWith(name) || !spec.listeners.some(isRival)) continue
    const theirs = membersOf(balancer?.backendAddressPools?.find(({ id }) => isSame(id, rule.backendAddressPool?.id)))
    const member = spec.members.find(({ address }) => theirs.includes(address))
    if (!member) continue
    throw new PluginError(
      'invalid',
      `Port ${rule.backendPort} of ${member.address} is already behind ${rule.name}. Azure lets a machine's port serve ` +
        'one public and one internal load balancer. Choose another target port.',
    )
  }
}

/** Packets arrive from the client's own address, for a member's target port. */
export function allowancesOf(key: ResourceKey, spec: LoadBalancerSpec, members: string[]): Allowance[] {
  const anyone = spec.internal ? 'VirtualNetwork' : [ANYWHERE]
  return Object.entries(PROTOCOLS).map(([given, protocol]) => ({
    name: `${shareName('balancer', key)}-${protocol.toLowerCase()}`,
    description: key.subject && `For ${key.subject}`,
    from: spec.sourceRanges.length > 0 ? spec.sourceRanges : anyone,
    to: members,
    protocol,
    ports: spec.listeners.filter((listener) => listener.protocol === given).map(({ targetPort }) => targetPort),
  }))
}

function including<Part extends { name?: string }>(parts: Part[] | undefined, part: Part): Part[] | undefined {
  return named(parts, part.name ?? '') ? parts : [...(parts ?? []), part]
}

/** Azure cannot probe UDP, so such a listener with no health check has no probe. */
function probeOf({ name }: Share, { healthCheck }: LoadBalancerSpec, listener: Listener): Probe | undefined {
  const pace = { intervalInSeconds: 5, probeThreshold: 2 }
  if (healthCheck) {
    return { name: `${name}-http`, protocol: 'Http', port: healthCheck.port, requestPath: healthCheck.path, ...pace }
  }
  if (listener.protocol === 'UDP') return undefined
  return { name: `${name}-${listener.targetPort}`, protocol: 'Tcp', port: listener.targetPort, ...pace }
}

function ruleOf(share: Share, spec: LoadBalancerSpec, listener: Listener): LoadBalancingRule {
  const { balancer, name, frontend } = share
  const probe = probeOf(share, spec, listener)
  return {
    name: `${name}-${listener.protocol.toLowerCase()}-${listener.port}`,
    protocol: PROTOCOLS[listener.protocol],
    frontendPort: listener.port,
    backendPort: listener.targetPort,
    frontendIPConfiguration: { id: `${balancer}/frontendIPConfigurations/${frontend.name}` },
    backendAddressPool: { id: `${balancer}/backendAddressPools/${name}` },
    probe: probe && { id: `${balancer}/probes/${probe.name}` },
    loadDistribution: spec.sticky ? 'SourceIP' : 'Default',
    enableFloatingIP: false,
    // Machines go out by their own public addresses.
    ...(!spec.internal && { disableOutboundSnat: true }),
    ...(listener.protocol === 'TCP' && { enableTcpReset: true, idleTimeoutInMinutes: IDLE_MINUTES }),
  }
}
