import { z } from 'zod'
import type { BuiltClusterSpec } from '../../sdk/index.ts'
import { Milliseconds, Never } from './units.ts'

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000]

/** A deployment keeps the node types that it was installed with, so these may be absent. */
export const UpkeepProperties = z.object({
  certificate_lifetime: Milliseconds.refine(
    (ms) => ms >= MINUTE_MS && ms <= 3650 * DAY_MS,
    'expected 1m to 3650d',
  ).optional(),
  snapshot_every: z
    .union(
      [Never.transform(() => null), Milliseconds.refine((ms) => ms >= 1000)],
      'expected never, or a number and a unit, such as 30m or 6h',
    )
    .default(60 * MINUTE_MS),
  snapshots_kept: z.int().min(1).max(1000).default(24),
})

export function upkeepSpec(
  properties: z.infer<typeof UpkeepProperties>,
): Pick<BuiltClusterSpec, 'certificateLifetimeMs' | 'etcdSnapshots'> {
  const { certificate_lifetime: certificateLifetimeMs, snapshot_every: everyMs, snapshots_kept: kept } = properties
  return { ...(certificateLifetimeMs && { certificateLifetimeMs }), etcdSnapshots: { everyMs, kept } }
}
