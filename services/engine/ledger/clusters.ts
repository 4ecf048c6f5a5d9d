import type { ClusterSpec } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources, type Sql } from '../../store/index.ts'
import { Refusal } from '../refusal.ts'

/** It has been built, and is not being uninstalled. */
export const isStanding = (cluster: ResourceRecord): boolean =>
  cluster.state !== null && cluster.phase !== 'deleting' && cluster.phase !== 'deleted'

/** The keys of the machines that a control plane runs on. */
export const machineKeysOf = (spec: ClusterSpec): string[] =>
  spec.attached ? [] : [spec.controlPlane, ...(spec.peers ?? [])]

/** A cluster that someone else built. It outlives its deployment, and so do its disks. */
export const isAttachedCluster = ({ kind, spec }: ResourceRecord): boolean => kind === 'cluster' && 'attached' in spec

/** Its nodes and its Kubernetes do not agree yet, so no provider may act on either. */
export const isBeingRestored = ({ spec, state }: ResourceRecord): boolean =>
  spec.restore !== undefined && Object(spec.restore).at !== state?.restoredAt

/** Of one deployment, or of all. */
export async function standingClusters(sql: Sql, deployment?: string): Promise<ResourceRecord[]> {
  return (await resources.listLive(sql, { kind: 'cluster', ...(deployment && { deployment }) })).filter(isStanding)
}

export const noCluster = (deploymentId: string): Refusal =>
  new Refusal(
    'not_found_error',
    `The cluster of '${deploymentId}' was not found: the deployment has none, or it is not installed.`,
  )
