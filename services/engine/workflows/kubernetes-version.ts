import type { ClusterSpec, Resource } from '../../../plugins/sdk/index.ts'
import { type Node, nodesOf, type Plan } from '../../dsl/index.ts'
import type { ResourceRecord } from '../../store/index.ts'
import type { Deployment } from '../deployment.ts'
import { isAttachedCluster } from '../ledger/clusters.ts'
import { Refusal } from '../refusal.ts'

/** How many minor versions a kubelet may be behind its API server. */
const MOST_KUBELET_LAG = 3

const minorOf = (version: string): number => Number(version.split('.')[1])

/** The one that runs, which is the one asked for unless an upgrade is under way. */
export function runningVersion({ spec, state }: Pick<ResourceRecord | Resource<'cluster'>, 'spec' | 'state'>): string {
  return Object(state).kubernetesVersion ?? (spec as ClusterSpec).kubernetesVersion
}

export function clusterNodeIn(plan: Plan, deployment: Deployment, cluster: ResourceRecord): Node | undefined {
  const { nodeId } = deployment.instance(cluster.owner)
  return nodesOf(plan).find(({ id }) => id === nodeId)
}

export function versionDeclaredBy(node: Node | undefined): string | undefined {
  const version = node?.properties.kubernetes_version
  return typeof version === 'string' ? version.replace(/^v/, '') : undefined
}

const upgradeTo = ({ record }: Deployment, version: string): string =>
  `slipway clusters upgrade ${record.id} --kubernetes-version ${version}`

/** Why a control plane cannot go straight to that version, and what would work. */
export function skewFault(
  deployment: Deployment,
  live: ResourceRecord[],
  from: string,
  to: string,
): string | undefined {
  const [present, wanted] = [minorOf(from), minorOf(to)]
  if (wanted < present) {
    return (
      `The cluster runs Kubernetes ${from}, and cannot go down to ${to}: its objects are stored as 1.${present} writes them. ` +
      `Nothing was changed. Stay on 1.${present}, or install a second cluster with ${to} and move the workloads there.`
    )
  }
  if (wanted > present + 1) {
    const between = Array.from(
      { length: Math.min(wanted - present - 1, 20) },
      (_, step) => `1.${present + step + 1}.PATCH`,
    )
    const steps = [...between, to].map((version) => `\n  ${upgradeTo(deployment, version)}`)
    return `The cluster runs Kubernetes ${from}, and cannot skip a minor version on its way to ${to}. Nothing was changed. Take them in turn:${steps.join('')}`
  }
  const laggard = live.find(
    ({ kind, spec }) =>
      kind === 'machine' &&
      typeof spec.kubernetesVersion === 'string' &&
      minorOf(spec.kubernetesVersion) < wanted - MOST_KUBELET_LAG,
  )
  return (
    laggard &&
    `The node ${laggard.name} is too old for Kubernetes ${to}. Nothing was changed. First run: slipway clusters upgrade ${deployment.record.id}`
  )
}

/** An update takes no snapshot and replaces no node, so it leaves the version to an upgrade. */
export function versionChangeFault(deployment: Deployment, live: ResourceRecord[], plan: Plan): string | undefined {
  const cluster = live.find(
    (record) => record.kind === 'cluster' && record.state !== null && !isAttachedCluster(record),
  )
  const declared = cluster && versionDeclaredBy(clusterNodeIn(plan, deployment, cluster))
  if (!declared || declared === cluster.spec.kubernetesVersion) return undefined
  const running = runningVersion(cluster)
  return (
    skewFault(deployment, live, running, declared) ??
    `The cluster runs Kubernetes ${running}, and this asks for ${declared}. Nothing was changed. To move it, run: ${upgradeTo(deployment, declared)}`
  )
}

export function refuseIf(fault: string | undefined): void {
  if (fault) throw new Refusal('illegal_action_error', fault)
}
