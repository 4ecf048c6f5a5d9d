import { z } from 'zod'
import { BalancerHost } from '../kit/haproxy/index.ts'
import { Certificate } from '../kit/validate.ts'

const Name = z.string().trim().min(1)

export const Settings = z.strictObject({
  auth: z.union([z.string().min(1), z.record(z.string(), z.unknown())], {
    error: 'expected the text of a clouds.yaml, or the fields that one has under `auth`',
  }),
  cloud: Name.optional(),
  // The dashboard leaves it out of the clouds.yaml that it gives.
  password: z.string().min(1).optional(),
  region: Name.optional(),
  interface: z.enum(['public', 'internal', 'admin']).optional(),
  ca_certificate: Certificate.optional(),
  external_network: Name.optional(),
  floating_ips: z.boolean().default(true),
  pod_routes: z.boolean().default(true),
  dns_servers: z.array(z.ipv4()).default([]),
  architecture: z.enum(['amd64', 'arm64']).default('amd64'),
  root_volume_gib: z.int().positive().optional(),
  config_drive: z.boolean().default(false),
  // A virtio guest has about 26 slots, and its root disk takes one.
  max_volumes: z.int().positive().default(25),
  prices: z.record(z.string(), z.number().nonnegative()).default({}),
  octavia_provider: Name.optional(),
  load_balancers: BalancerHost.nullish(),
  visibility_delay: z.number().nonnegative().default(5),
  poll_interval: z.number().positive().default(3),
})

export type Settings = z.infer<typeof Settings>
