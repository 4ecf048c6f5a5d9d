import { z } from 'zod'
import { id, time } from './common.ts'
import { change, lockFindings } from './deployments.ts'
import { resource } from './ledger.ts'

/** What a provider tells of its autoscaler, in the ConfigMap `kube-system/slipway-status`. */
export const autoscalerReport = z.object({
  /** Unschedulable pods, in groups that wait for the same reason. `pod` is one of them. */
  pending: z.array(z.object({ pod: z.string(), count: z.int(), reason: z.string() })),
  /** The oldest first. */
  decisions: z.array(z.object({ at: time, action: z.string(), subject: z.string(), reason: z.string() })),
})

export const poolBounds = z
  .strictObject({ min: z.int().min(0).optional(), max: z.int().min(0).optional() })
  .refine(({ min, max }) => (min ?? max) !== undefined, 'expected min, max or both')

export const cluster = autoscalerReport.extend({
  deployment_id: z.string(),
  endpoint: z.string(),
  kubernetes_version: z.string(),
  /** An earlier manager omits this and the next. */
  last_snapshot_at: time.nullish(),
  /** Those that their pool would no longer make so, and that an upgrade replaces. */
  outdated_machines: z.array(z.string()).optional(),
  phase: z.string(),
  /** Slipway did not build it, and issues no kubeconfig for it. */
  is_attached: z.boolean(),
  /** Why Kubernetes did not answer. Nodes are then known only as the ledger has them. */
  trouble: z.string().nullable(),
  /** Of its machines, the control plane's included, at their clouds' list prices. */
  cost_per_hour: z.number(),
  max_cost_per_hour: z.number().nullable(),
  pools: z.array(
    z.object({
      name: z.string(),
      cloud: z.string(),
      min: z.int(),
      max: z.int(),
      weight: z.int(),
      machines: z.int(),
      cost_per_hour: z.number(),
    }),
  ),
  machines: z.array(
    z.object({
      name: z.string(),
      pool: z.string().nullable(),
      cloud: z.string(),
      type: z.string(),
      zone: z.string(),
      spot: z.boolean(),
      cost_per_hour: z.number(),
      address: z.string().nullable(),
      phase: z.string(),
      node: z.enum(['Ready', 'NotReady']).nullable(),
    }),
  ),
  load_balancers: z.array(resource),
  volumes: z.array(resource),
})

/** A tag that pods run at more than one digest. `pod` is one of those that have it. */
export const mixedImage = z.object({
  image: z.string(),
  digests: z.array(z.object({ digest: z.string(), containers: z.int(), pod: z.string() })),
})

export const etcdSnapshot = z.object({
  id: z.string(),
  taken_at: time,
  reason: z.string(),
  kubernetes_version: z.string(),
  size: z.int(),
})

export const upgrade = lockFindings.extend({
  from: z.string(),
  to: z.string(),
  is_attached: z.boolean(),
  changes: z.array(change),
  /** The node instances of the control plane's machines that are replaced. */
  control_plane: z.array(z.string()),
  /** The names of the pools' machines that are. */
  workers: z.array(z.string()),
})

const amounts = z.object({ cpu_millis: z.number(), memory_bytes: z.number(), pods: z.number() })

export const nodeLoad = z.object({ node: z.string(), requested: amounts, allocatable: amounts })

export const loadsQuery = z.object({
  node: z.preprocess((given) => [given ?? []].flat(), z.array(id).max(100, 'expected at most 100 nodes')),
})

export const LONGEST_HISTORY_HOURS = 30 * 24

export const historyQuery = z.object({ hours: z.coerce.number().int().min(1).max(LONGEST_HISTORY_HOURS).default(24) })

/** It holds until the next one. */
export const clusterSample = z.object({ at: time, machines: z.int(), cost_per_hour: z.number() })

export const kubeconfig = z.object({ kubeconfig: z.string(), role: z.string(), expires_at: time })

export type AutoscalerReport = z.infer<typeof autoscalerReport>
export type PoolBounds = z.infer<typeof poolBounds>
export type Cluster = z.infer<typeof cluster>
export type Kubeconfig = z.infer<typeof kubeconfig>
export type NodeLoad = z.infer<typeof nodeLoad>
export type ClusterSample = z.infer<typeof clusterSample>
export type MixedImage = z.infer<typeof mixedImage>
export type EtcdSnapshot = z.infer<typeof etcdSnapshot>
export type Upgrade = z.infer<typeof upgrade>
