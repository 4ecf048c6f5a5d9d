import { z } from 'zod'
import type { ClusterSpec, Window } from '../../sdk/index.ts'
import { Milliseconds, Never } from './units.ts'

// The properties of a cluster that govern its autoscaler.

const DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']
const MINUTES_A_DAY = 24 * 60
const TIME = String.raw`([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)`
const WINDOW = new RegExp(String.raw`^([a-z, -]*)${TIME} *- *${TIME}(?: +(\S+))?$`, 'i')

/** `Sat,Sun`, `Mon-Fri` or `Fri-Mon`. Nothing means every day. */
function daysOf(text: string): number[] | undefined {
  const dayOf = (name: string): number => DAYS.findIndex((day) => name.length >= 3 && day.startsWith(name))
  const days = new Set<number>()
  for (const span of (text.trim().toLowerCase() || 'mon-sun').split(',')) {
    const [first = -1, last = first, ...more] = span.split('-').map((name) => dayOf(name.trim()))
    if (first < 0 || last < 0 || more.length > 0) return undefined
    for (let ahead = 0; ahead <= (last - first + 7) % 7; ahead++) days.add((first + ahead) % 7)
  }
  return [...days].sort((a, b) => a - b)
}

export const MaintenanceWindow = z.string().transform((text, context): Window => {
  const [, names, ...rest] = WINDOW.exec(text.trim()) ?? []
  const days = names === undefined ? undefined : daysOf(names)
  if (!days) {
    context.addIssue('expected days, times and a time zone, such as "Sat,Sun 02:00-06:00 Europe/Berlin"')
    return z.NEVER
  }
  const [start, end] = [0, 2].map((at) => Number(rest[at]) * 60 + Number(rest[at + 1])) as [number, number]
  const minutes = (end - start + MINUTES_A_DAY) % MINUTES_A_DAY || MINUTES_A_DAY
  const zone = rest[4] ?? 'UTC'
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: zone }).resolvedOptions()
    return { days, startMinute: start, minutes, timeZone }
  } catch {
    context.addIssue(`there is no time zone ${zone}: give one such as UTC or Europe/Berlin`)
    return z.NEVER
  }
})

const Budget = z.coerce
  .string()
  .regex(/^(\d{1,6}|(100|\d{1,2}) *%)$/, 'expected a number of nodes, or a share such as 10%')
  .transform((text) => (text.endsWith('%') ? { percent: Number.parseInt(text, 10) } : { nodes: Number(text) }))

const Patience = z.union([Never, Milliseconds], 'expected never, or a number and a unit, such as 90s, 10m or 1h30m')

const Address = z.string().transform((text, context) => {
  const [, host = '', port] = /^(.+):(\d{1,5})$/.exec(text.trim().toLowerCase()) ?? []
  if (z.hostname().safeParse(host).success && Number(port) > 0 && Number(port) < 65_536) {
    return { host, port: Number(port) }
  }
  context.addIssue('expected the host and port at which pods reach the provider, such as 10.0.0.2:8086')
  return z.NEVER
})

/** A deployment keeps the node types that it was installed with, so a property that came later may be absent. */
export const ScalingProperties = z.object({
  scale_down_after: Milliseconds,
  consolidate: z.boolean().default(true),
  disruption_budget: Budget.default({ percent: 10 }),
  maintenance_windows: z.array(MaintenanceWindow).default([]),
  repair_after: Patience.optional(),
  max_cost_per_hour: z.number().min(0).optional(),
  external_autoscaler: Address.optional(),
})

export function scalingSpec(
  properties: z.infer<typeof ScalingProperties>,
): Omit<ClusterSpec, 'kubernetesVersion' | 'dnsDomain' | 'attached' | 'podCidr'> {
  const { repair_after, max_cost_per_hour, external_autoscaler } = properties
  return {
    scaleDownAfterMs: properties.scale_down_after,
    consolidate: properties.consolidate,
    disruptionBudget: properties.disruption_budget,
    maintenanceWindows: properties.maintenance_windows,
    ...(repair_after !== undefined && { repairAfterMs: repair_after }),
    ...(max_cost_per_hour !== undefined && { maxCostPerHour: max_cost_per_hour }),
    ...(external_autoscaler && { externalAutoscaler: external_autoscaler }),
  }
}
