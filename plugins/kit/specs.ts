// The parts of specs that clouds check alike. Each plugin puts them together, and adds its own cloud's limits.
import { z } from 'zod'
import type { Listener } from '../sdk/index.ts'
import { Cidr, Port, prefixOf } from './ranges.ts'

export function rangeOfAtLeast(prefix: number): z.ZodType<string> {
  return Cidr.refine((cidr) => prefixOf(cidr) <= prefix, `expected a /${prefix} or a larger range`)
}

export const Opening = z.object({ port: Port, ranges: z.array(Cidr), protocol: z.literal('UDP').optional() })

export const Openings = z.array(Opening).default([])

export function listenerOn(port: z.ZodType<number>): z.ZodType<Listener> {
  return z.object({ protocol: z.enum(['TCP', 'UDP']), port, targetPort: port })
}

export function differIn(field: 'port' | 'targetPort'): (listeners: Listener[]) => boolean {
  return (all) => new Set(all.map((listener) => `${listener.protocol} ${listener[field]}`)).size === all.length
}

export function listenersOn(port: z.ZodType<number>): z.ZodArray<z.ZodType<Listener>> {
  return z.array(listenerOn(port)).refine(differIn('port'), 'two listeners have the same port')
}

export const Members = z.array(z.object({ address: z.ipv4() }))

export const HealthCheck = z.object({ port: Port, path: z.string().startsWith('/') })

/** A cloud adds its own `type`. */
export const DiskSpeed = z.object({ iops: z.int().positive().optional(), throughputMiB: z.int().positive().optional() })

/** A cloud adds its own `grade`. */
export const VolumeOrder = z.object({
  zone: z.string(),
  sizeBytes: z.number().positive(),
  source: z.object({ kind: z.enum(['snapshot', 'volume']), id: z.string() }).optional(),
})
