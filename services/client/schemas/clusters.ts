import { z } from 'zod'
import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Adoption, Order } from '../cluster-ledger.ts'
import { id, mapping, text, time } from './common.ts'
import { change, lockFindings } from './deployments.ts'

const subject = z.object({ kind: text, namespace: text.optional(), name: text, uid: text })

const row: z.ZodType = z.object({
  key: z.string(),
  kind: z.string(),
  name: z.string(),
  deployment: z.string(),
  owner: z.string(),
  parent: z.string().nullable(),
  subject: subject.optional(),
  cloud: z.string(),
  spec: mapping,
  phase: z.enum(['pending', 'ready', 'failed', 'lost', 'deleting', 'deleted']),
  state: mapping.nullable(),
  failure: z.object({ kind: z.string(), message: z.string(), shortage: z.string().optional() }).nullable(),
  checking: z.boolean().optional(),
  adopted: z.boolean(),
  createdAt: time,
  revision: z.int(),
})

/** A row of the ledger, exactly as plugins see it. */
export const resource = row as z.ZodType<Resource>

const port = z.int().min(1).max(65535)
const cidr = z.union([z.cidrv4(), z.cidrv6()], 'expected a CIDR')

const place = {
  name: z.string().regex(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/, 'expected a DNS label'),
  parent: id,
  subject: subject.optional(),
  key: id.optional(),
}

const holding = { source: id.optional(), retain: z.boolean().optional() }

/** A provider runs beside a cluster's workloads, so all that it asks for is checked before a plugin sees it. */
export const resourceRequest: z.ZodType<Order> = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('machine'),
    ...place,
    spec: z.strictObject({
      type: text,
      zone: text,
      spot: z.boolean().optional(),
      pricePerHour: z.number().min(0).optional(),
      purpose: z.strictObject({ seats: z.record(text, z.int().positive()), replaces: z.array(id) }).optional(),
    }),
  }),
  z.object({ kind: z.literal('route'), ...place, spec: z.strictObject({ cidr }) }),
  z.object({
    kind: z.literal('volume'),
    ...place,
    spec: z.strictObject({
      zone: text,
      sizeBytes: z.int().positive(),
      grade: z
        .strictObject({
          type: text.optional(),
          iops: z.int().positive().optional(),
          throughputMiB: z.int().positive().optional(),
        })
        .optional(),
      provisional: z.boolean().optional(),
      ...holding,
    }),
  }),
  z.object({ kind: z.literal('snapshot'), ...place, spec: z.strictObject({ ...holding, source: id }) }),
  z.object({
    kind: z.literal('address'),
    ...place,
    spec: z.strictObject({ internal: z.boolean(), balancer: id.optional() }),
  }),
  z.object({ kind: z.literal('attachment'), ...place, spec: z.strictObject({ machine: id }) }),
  z.object({
    kind: z.literal('load_balancer'),
    ...place,
    spec: z.strictObject({
      listeners: z.array(z.object({ protocol: z.enum(['TCP', 'UDP']), port, targetPort: port })),
      members: z.array(z.object({ machine: text, address: z.union([z.ipv4(), z.ipv6()], 'expected an address') })),
      sourceRanges: z.array(cidr),
      healthCheck: z.object({ port, path: text.regex(/^\/\S*$/, 'expected a path') }).optional(),
      sticky: z.boolean(),
      proxyProtocol: z.boolean().optional(),
      internal: z.boolean().optional(),
      reservation: id.optional(),
      drainSeconds: z.int().min(0).optional(),
    }),
  }),
])

export const adoption: z.ZodType<Adoption> = z.object({
  kind: z.enum(['volume', 'snapshot']),
  ...place,
  spec: z.strictObject({}),
  adopt: text,
})

export const ledgerUpdate = z.object({ complete: z.boolean(), resources: z.array(resource), term: z.int().optional() })

const finding = z.object({
  cloud: z.string(),
  deployment: z.string(),
  kind: z.string(),
  id: z.string(),
  key: z.string(),
})

export const sweep = z.object({
  strays: z.array(finding.extend({ deleted: z.boolean() })),
  /** The disks and snapshots that an uninstall left, because they were under Retain. An earlier manager omits it. */
  retained: z.array(finding.extend({ subject: subject.nullable() })).optional(),
  failures: z.array(z.string()),
})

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

export type Sweep = z.infer<typeof sweep>
export type AutoscalerReport = z.infer<typeof autoscalerReport>
export type PoolBounds = z.infer<typeof poolBounds>
export type Cluster = z.infer<typeof cluster>
export type Kubeconfig = z.infer<typeof kubeconfig>
export type NodeLoad = z.infer<typeof nodeLoad>
export type ClusterSample = z.infer<typeof clusterSample>
export type MixedImage = z.infer<typeof mixedImage>
export type EtcdSnapshot = z.infer<typeof etcdSnapshot>
export type Upgrade = z.infer<typeof upgrade>
