import type {
  V1Container,
  V1LabelSelector,
  V1NodeSelectorTerm,
  V1PodAffinityTerm,
  V1PodSpec,
  V1Toleration,
} from '@kubernetes/client-node'
import type { Wire } from '../kube/objects.ts'
import { type Amounts, larger, parseAmounts, plus } from './quantity.ts'
import type { Labels } from './selectors.ts'

export type HostPort = { port: number; protocol: string; address: string }

/** Required anti-affinity: no pod that it selects may share this pod's value of a node label. */
export type Repulsion = {
  topologyKey: string
  selector: V1LabelSelector | undefined
  /** Undefined means any. */
  namespaces: string[] | undefined
}

/** Everything that decides where a pod may run. Pods of equal shape are packed as one group. */
export type Shape = {
  namespace: string
  labels: Labels
  requests: Amounts
  nodeSelector: Labels | undefined
  /** A node must match one term of each list. */
  nodeAffinity: V1NodeSelectorTerm[][]
  tolerations: V1Toleration[]
  hostPorts: HostPort[]
  repulsions: Repulsion[]
  /** It has a hard rule that only the scheduler evaluates: pod affinity, topology spread or a resource claim. */
  opaque: boolean
}

type Spec = Wire<V1PodSpec>

export function shapeOf(namespace: string, labels: Labels, spec: Spec): Shape {
  const { nodeAffinity, podAntiAffinity } = spec.affinity ?? {}
  const terms = nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms
  const repelled = podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []
  return {
    namespace,
    labels,
    requests: requestsOf(spec),
    nodeSelector: spec.nodeSelector,
    nodeAffinity: terms ? [terms] : [],
    tolerations: spec.tolerations ?? [],
    hostPorts: hostPortsOf(spec),
    repulsions: repelled.map((term) => repulsionOf(term, namespace)),
    opaque: isOpaque(spec),
  }
}

function isSidecar(container: Wire<V1Container>): boolean {
  return container.restartPolicy === 'Always'
}

/** The scheduler's sum: init containers run one at a time, beside the sidecars that were started before them. */
function requestsOf({ containers, initContainers = [], overhead, resources }: Spec): Amounts {
  let running: Amounts = {}
  let peak: Amounts = {}
  for (const container of initContainers) {
    const together = plus(running, parseAmounts(container.resources?.requests))
    peak = larger(peak, together)
    if (isSidecar(container)) running = together
  }
  for (const container of containers) running = plus(running, parseAmounts(container.resources?.requests))
  return plus({ ...larger(peak, running), ...parseAmounts(resources?.requests), pods: 1 }, parseAmounts(overhead))
}

function hostPortsOf({ containers, initContainers = [], hostNetwork }: Spec): HostPort[] {
  return [...containers, ...initContainers.filter(isSidecar)]
    .flatMap((container) => container.ports ?? [])
    .flatMap(({ hostPort, containerPort, protocol = 'TCP', hostIP }) => {
      const port = hostNetwork ? containerPort : hostPort
      return port ? [{ port, protocol, address: hostIP || '0.0.0.0' }] : []
    })
}

function repulsionOf(term: V1PodAffinityTerm, own: string): Repulsion {
  const listed = term.namespaces?.length ? term.namespaces : [own]
  // Namespaces are not watched, so a selector of them is taken to select all: that can only keep more pods apart.
  const namespaces = term.namespaceSelector ? undefined : listed
  return { topologyKey: term.topologyKey, selector: term.labelSelector, namespaces }
}

function isOpaque({ affinity, topologySpreadConstraints = [], resourceClaims = [] }: Spec): boolean {
  return (
    Boolean(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) ||
    topologySpreadConstraints.some(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule') ||
    resourceClaims.length > 0
  )
}
