import { z } from 'zod'
import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Adoption, Order } from '../cluster-ledger.ts'
import { id, mapping, text, time } from './common.ts'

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

export type Sweep = z.infer<typeof sweep>
