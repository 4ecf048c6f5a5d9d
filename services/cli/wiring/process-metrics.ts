import { collectDefaultMetrics, Registry } from 'prom-client'

/** Memory, processor time, open files and the like. */
export function processRegistry(): Registry {
  const register = new Registry()
  // At its usual 10 ms, watching the event loop would be most of what an idle process does.
  collectDefaultMetrics({ register, eventLoopMonitoringPrecision: 100 })
  return register
}

export async function exposition(...registries: Registry[]): Promise<string> {
  return (await Promise.all(registries.map((registry) => registry.metrics()))).join('\n')
}
