import { ANYWHERE } from '../../kit/ranges.ts'
import type { LoadBalancerSpec, Opening } from '../../sdk/index.ts'
import { ifConflict } from '../api/errors.ts'
import type { Rule } from '../api/models.ts'
import type { Project } from '../project.ts'
import type { Place } from './place.ts'

type Grant = Omit<Rule, 'id' | 'direction'>

const [FIRST_NODE_PORT, LAST_NODE_PORT] = [30000, 32767]

/** A rule's description says what it is for. Rules that someone else has added have none of these, and stay. */
const PURPOSES = {
  machines: 'slipway: machines',
  opening: 'slipway: opening',
  balancers: 'slipway: load balancers',
  pods: 'slipway: pods',
}

/** Makes the group let in its own machines, the load balancers beside them, and exactly these openings. */
export async function setOpenings(
  project: Project,
  { group, subnet }: Place,
  openings: Opening[],
  signal: AbortSignal,
): Promise<void> {
  const wanted = [
    { description: PURPOSES.machines, remote_group_id: group },
    ...['TCP', 'UDP'].map((protocol) => grant('balancers', subnet.cidr, protocol, [FIRST_NODE_PORT, LAST_NODE_PORT])),
    ...openings.flatMap(({ port, ranges, protocol = 'TCP' }) =>
      ranges.map((range) => grant('opening', range, protocol, [port, port])),
    ),
  ]
  for (const rule of await allow(project, group, wanted, signal)) {
    const isStale = rule.description === PURPOSES.opening && !wanted.some((other) => isSame(rule, other))
    if (isStale) await project.rules.delete(rule.id, signal)
  }
}

export async function admitBalancer(
  project: Project,
  place: Place,
  spec: LoadBalancerSpec,
  signal: AbortSignal,
): Promise<void> {
  await allow(project, place.group, grantsFor(place, spec), signal)
}

export async function admitsBalancer(
  project: Project,
  place: Place,
  spec: LoadBalancerSpec,
  signal: AbortSignal,
): Promise<boolean> {
  return lacking(await rulesOf(project, place.group, signal), grantsFor(place, spec)).length === 0
}

/**
 * Balancers connect from addresses of the subnet that change. One rule serves all node ports, since a project may have
 * few. That for another port stays when its balancer goes: Neutron allows no second, so others may share it.
 */
function grantsFor({ subnet }: Place, { listeners, healthCheck }: LoadBalancerSpec): Grant[] {
  const probes = healthCheck ? [{ protocol: 'TCP', targetPort: healthCheck.port }] : []
  return [...listeners, ...probes].map(({ protocol, targetPort: port }) => {
    const isNodePort = port >= FIRST_NODE_PORT && port <= LAST_NODE_PORT
    return grant('balancers', subnet.cidr, protocol, isNodePort ? [FIRST_NODE_PORT, LAST_NODE_PORT] : [port, port])
  })
}

/** With OVN, a rule for a group leaves out the ranges that its machines forward for. */
export async function admitPods(project: Project, group: string, cidr: string, signal: AbortSignal): Promise<void> {
  await allow(project, group, [{ description: PURPOSES.pods, remote_ip_prefix: cidr }], signal)
}

export async function podRules(project: Project, group: string, signal: AbortSignal): Promise<Rule[]> {
  return (await rulesOf(project, group, signal)).filter(({ description }) => description === PURPOSES.pods)
}

/** Returns the rules that were there before. */
async function allow(project: Project, group: string, grants: Grant[], signal: AbortSignal): Promise<Rule[]> {
  const rules = await rulesOf(project, group, signal)
  for (const missing of lacking(rules, grants)) {
    await project.rules
      .create({ security_group_id: group, direction: 'ingress', ethertype: 'IPv4', ...missing }, signal)
      .catch(ifConflict)
  }
  return rules
}

function lacking(rules: Rule[], grants: Grant[]): Grant[] {
  return grants.filter((grant, at) => ![...rules, ...grants.slice(0, at)].some((other) => isSame(other, grant)))
}

function rulesOf({ rules }: Project, group: string, signal: AbortSignal): Promise<Rule[]> {
  return rules.survey({ security_group_id: group, direction: 'ingress', ethertype: 'IPv4' }, signal)
}

function grant(purpose: keyof typeof PURPOSES, range: string, protocol: string, [min, max]: [number, number]): Grant {
  return {
    description: PURPOSES[purpose],
    remote_ip_prefix: range,
    protocol: protocol.toLowerCase(),
    port_range_min: min,
    port_range_max: max,
  }
}

function isSame(one: Grant, other: Grant): boolean {
  const effect = ({ remote_group_id, remote_ip_prefix, protocol, port_range_min, port_range_max }: Grant): string =>
    [remote_group_id ?? remote_ip_prefix ?? ANYWHERE, protocol, port_range_min, port_range_max].join()
  return effect(one) === effect(other)
}
