import type { Taint } from '../model/node.ts'
import { type Amounts, plus } from '../model/quantity.ts'
import { hasLabels, type Labels, matchesTerms, selects, tolerates } from '../model/selectors.ts'
import type { HostPort, Repulsion, Shape } from '../model/shape.ts'
import { HOSTNAME_LABEL } from '../names.ts'

/** A node, real or imagined, as the planners see it. It never changes: placing pods makes a new one. */
export type Host = {
  readonly name: string
  readonly labels: Labels
  readonly taints: readonly Taint[]
  readonly free: Amounts
  readonly residents: readonly Shape[]
  /** The residents that have anti-affinity. Most hosts have none, which keeps the search for them short. */
  readonly repellers: readonly Shape[]
}

/** The resource that a pod takes one of for each of its disks. */
export const DISK_SLOTS = 'volume attachments'

export function emptyHost(name: string, labels: Labels, taints: readonly Taint[], allocatable: Amounts): Host {
  return { name, labels, taints, free: allocatable, residents: [], repellers: [] }
}

export function withPods(host: Host, shapes: Shape[]): Host {
  return {
    ...host,
    free: shapes.reduce((free, shape) => plus(free, shape.requests, -1), host.free),
    residents: [...host.residents, ...shapes],
    repellers: [...host.repellers, ...shapes.filter((shape) => shape.repulsions.length > 0)],
  }
}

/** Says why a pod cannot go on a host, as the end of a sentence about that host. `others` are the rest of the cluster. */
type Rule = (shape: Shape, host: Host, others: readonly Host[]) => string | undefined

const selection: Rule = ({ nodeSelector, nodeAffinity }, host) =>
  hasLabels(host.labels, nodeSelector) && nodeAffinity.every((terms) => matchesTerms(terms, host))
    ? undefined
    : "does not match the pod's node selector, node affinity or volume zones"

const toleration: Rule = ({ tolerations }, { taints }) => {
  const taint = taints.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint))
  return taint && `has the untolerated taint ${taint.key}`
}

const resources: Rule = ({ requests }, { free }) => {
  for (const name in requests) {
    const wanted = requests[name] ?? 0
    if (wanted > 0 && wanted > (free[name] ?? 0)) return `has insufficient ${name}`
  }
  return undefined
}

const ports: Rule = ({ hostPorts }, { residents }) => {
  const taken = hostPorts.find((port) => residents.some((other) => other.hostPorts.some((used) => clash(port, used))))
  return taken && `has host port ${taken.port} in use`
}

const antiAffinity: Rule = (shape, host, others) =>
  repelledBy(host, shape, host) || others.some((other) => other.name !== host.name && repelledBy(other, shape, host))
    ? 'is ruled out by pod anti-affinity'
    : undefined

/** Cheapest first: in a full cluster, most hosts fail on resources. */
const RULES = [resources, selection, toleration, ports, antiAffinity]

export function objectionTo(shape: Shape, host: Host, others: readonly Host[]): string | undefined {
  for (const rule of RULES) {
    const objection = rule(shape, host, others)
    if (objection) return objection
  }
  return undefined
}

/** Whether a DaemonSet would put a pod on this host. */
export function attracts(host: Host, shape: Shape): boolean {
  return !selection(shape, host, []) && !toleration(shape, host, [])
}

/** How many pods of one shape the host can take. */
export function roomFor(shape: Shape, host: Host, others: readonly Host[]): number {
  if (objectionTo(shape, host, others)) return 0
  if (shape.hostPorts.length > 0) return 1
  if (shape.repulsions.some((term) => term.topologyKey in host.labels && repels(term, shape))) return 1
  const wanted = Object.entries(shape.requests).filter(([, amount]) => amount > 0)
  return Math.min(...wanted.map(([name, amount]) => Math.floor((host.free[name] ?? 0) / amount)))
}

function clash(one: HostPort, other: HostPort): boolean {
  const sameAddress = one.address === other.address || [one.address, other.address].includes('0.0.0.0')
  return one.port === other.port && one.protocol === other.protocol && sameAddress
}

function repels({ namespaces, selector }: Repulsion, shape: Shape): boolean {
  return (namespaces?.includes(shape.namespace) ?? true) && selects(selector, shape.labels)
}

/** Whether the pods on `neighbour` keep a pod off `host`. Anti-affinity binds both ways. */
function repelledBy(neighbour: Host, shape: Shape, host: Host): boolean {
  if (shape.repulsions.length === 0 && neighbour.repellers.length === 0) return false
  const reaches = ({ topologyKey }: Repulsion): boolean =>
    topologyKey === HOSTNAME_LABEL
      ? neighbour === host
      : topologyKey in host.labels && host.labels[topologyKey] === neighbour.labels[topologyKey]
  return (
    shape.repulsions.some((term) => reaches(term) && neighbour.residents.some((other) => repels(term, other))) ||
    neighbour.repellers.some((other) => other.repulsions.some((term) => reaches(term) && repels(term, shape)))
  )
}
