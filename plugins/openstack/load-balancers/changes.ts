import { isDeepStrictEqual } from 'node:util'
import type { Listener, LoadBalancerSpec } from '../../sdk/index.ts'
import { type Balancer, type Frontend, Member, type Part, type Pool } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'

/** One call that brings a balancer nearer to its spec. `why` is a clause: `port 80 has no pool`. */
type Change = { why: string; make: () => Promise<unknown> }

export type Target = { cloud: Cloud; balancer: Balancer; spec: LoadBalancerSpec; signal: AbortSignal }

/** Octavia's own 50 s would cut a quiet `kubectl exec` or watch. */
const IDLE_MS = 3_600_000
const PROBING = { delay: 5, timeout: 3, max_retries: 1, max_retries_down: 2 }

const isSameSet = (one: string[], other: string[]): boolean => isDeepStrictEqual(new Set(one), new Set(other))

/** A part that does not is replaced. */
const works = (part: Part): boolean => part.admin_state_up && part.provisioning_status !== 'ERROR'

/** The changes that can be made now, in order. What they create is furnished by those of the next look. */
export async function changesFor(target: Target): Promise<Change[]> {
  const { cloud, balancer, spec, signal } = target
  // What is too many is deleted, so it must not hang on a filter whether it is this balancer's.
  const isOwn = ({ loadbalancers }: Frontend | Pool): boolean => loadbalancers.some(({ id }) => id === balancer.id)
  const frontends = (await cloud.listeners.list({ load_balancer_id: balancer.id }, signal)).filter(isOwn)
  const pools = (await cloud.pools.list({ loadbalancer_id: balancer.id }, signal)).filter(isOwn)
  const frontendOf = ({ protocol, port }: Listener): Frontend | undefined =>
    frontends.filter(works).find((frontend) => frontend.protocol === protocol && frontend.protocol_port === port)
  const poolOf = (listener: Listener): Pool | undefined =>
    pools
      .filter(works)
      .find(({ id, protocol }) => id === frontendOf(listener)?.default_pool_id && protocol === spoken(listener, spec))

  const changes: Change[] = []
  if (!balancer.admin_state_up) {
    const make = (): Promise<Balancer> => cloud.balancers.update(balancer.id, { admin_state_up: true }, signal)
    changes.push({ why: 'it was disabled', make })
  }
  for (const pool of pools.filter((pool) => !spec.listeners.map(poolOf).includes(pool))) {
    changes.push({ why: 'it has a pool that it should not', make: () => cloud.pools.delete(pool.id, signal) })
  }
  for (const { id, protocol_port } of frontends.filter((one) => !spec.listeners.map(frontendOf).includes(one))) {
    changes.push({
      why: `its listener on port ${protocol_port} is not as asked for`,
      make: () => cloud.listeners.delete(id, signal),
    })
  }
  for (const listener of spec.listeners) {
    const [frontend, pool] = [frontendOf(listener), poolOf(listener)]
    const needed = [
      frontendChange(target, listener, frontend),
      frontend && poolChange(target, listener, frontend, pool),
      pool && (await monitorChange(target, listener, pool)),
      pool && (await membersChange(target, listener, pool)),
    ]
    changes.push(...needed.filter((change) => change !== undefined))
  }
  return changes
}

function spoken({ protocol }: Listener, { proxyProtocol }: LoadBalancerSpec): string {
  return proxyProtocol ? 'PROXYV2' : protocol
}

function frontendChange(target: Target, listener: Listener, frontend: Frontend | undefined): Change | undefined {
  const { cloud, balancer, spec, signal } = target
  const { protocol, port } = listener
  const allowed_cidrs = [...new Set(spec.sourceRanges)]
  if (!frontend) {
    const fields = {
      loadbalancer_id: balancer.id,
      protocol,
      protocol_port: port,
      ...(allowed_cidrs.length > 0 && { allowed_cidrs }),
      ...(protocol === 'TCP' && { timeout_client_data: IDLE_MS, timeout_member_data: IDLE_MS }),
    }
    return { why: `it does not listen on port ${port}`, make: () => cloud.listeners.create(fields, signal) }
  }
  if (isSameSet(frontend.allowed_cidrs ?? [], allowed_cidrs)) return undefined
  return {
    why: `port ${port} is open to other clients`,
    make: () => cloud.listeners.update(frontend.id, { allowed_cidrs }, signal),
  }
}

function poolChange(target: Target, listener: Listener, frontend: Frontend, pool?: Pool): Change | undefined {
  const { cloud, spec, signal } = target
  const session_persistence = spec.sticky ? { type: 'SOURCE_IP' } : null
  if (!pool) {
    const fields = {
      listener_id: frontend.id,
      protocol: spoken(listener, spec),
      lb_algorithm: 'ROUND_ROBIN',
      ...(session_persistence && { session_persistence }),
    }
    return { why: `port ${listener.port} has no pool`, make: () => cloud.pools.create(fields, signal) }
  }
  if (pool.session_persistence?.type === session_persistence?.type) return undefined
  return {
    why: `the stickiness of port ${listener.port} was changed`,
    make: () => cloud.pools.update(pool.id, { session_persistence }, signal),
  }
}

async function monitorChange(target: Target, { protocol, port }: Listener, pool: Pool): Promise<Change | undefined> {
  const { cloud, spec, signal } = target
  const url_path = spec.healthCheck?.path
  const type = url_path ? 'HTTP' : { TCP: 'TCP', UDP: 'UDP-CONNECT' }[protocol]
  const monitor = pool.healthmonitor_id ? await cloud.monitors.get(pool.healthmonitor_id, signal) : undefined
  if (!monitor) {
    const fields = { pool_id: pool.id, type, url_path, ...PROBING }
    return { why: `port ${port} has no health monitor`, make: () => cloud.monitors.create(fields, signal) }
  }
  if (works(monitor) && monitor.type === type && (!url_path || monitor.url_path === url_path)) return undefined
  return { why: `port ${port} has another health monitor`, make: () => cloud.monitors.delete(monitor.id, signal) }
}

async function membersChange(target: Target, { port, targetPort }: Listener, pool: Pool): Promise<Change | undefined> {
  const { cloud, spec, signal } = target
  const path = `pools/${pool.id}/members`
  const present = await cloud.octavia.all({ path, query: {}, field: 'members' }, Member, signal)
  const addresses = [...new Set(spec.members.map(({ address }) => address))]
  const monitor_port = spec.healthCheck?.port ?? null
  const members = addresses.map((address) => ({
    address,
    protocol_port: targetPort,
    monitor_port,
    admin_state_up: true,
  }))
  const text = (member: Omit<Member, 'id' | 'provisioning_status'>): string =>
    [member.address, member.protocol_port, member.monitor_port, member.admin_state_up].join()
  if (isSameSet(present.map(text), members.map(text))) return undefined
  return {
    why: `port ${port} has other members`,
    make: () => cloud.octavia.call({ method: 'PUT', path, body: { members } }, signal),
  }
}
