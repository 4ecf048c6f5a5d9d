import { z } from 'zod'

export const version = z.object({
  /** The release of Cloudify whose API this is. */
  version: z.string(),
  edition: z.literal('community'),
  distribution: z.string(),
  distro_release: z.string(),
  slipway_version: z.string(),
})

export const status = z.object({
  status: z.enum(['OK', 'Fail']),
  services: z.record(
    z.string(),
    z.object({ status: z.enum(['Active', 'Inactive']), extra_info: z.record(z.string(), z.string()) }),
  ),
})

export type Version = z.infer<typeof version>
export type Status = z.infer<typeof status>
