import { Counter, Gauge, Registry } from 'prom-client'
import type { Tally, Vitals } from '../../client/monitoring.ts'

type Sample = [labels: Record<string, string>, value: number]
type Definition = { name: string; help: string; label?: string; samples: (vitals: Vitals) => Sample[] }

const ofProvider = (
  name: string,
  help: string,
  read: (vitals: Vitals) => number | boolean | undefined,
): Definition => ({
  name,
  help,
  samples: (vitals) => [[{}, Number(read(vitals) ?? 0)]],
})

const ofController = (name: string, help: string, field: keyof Tally): Definition => ({
  name,
  help,
  label: 'controller',
  samples: ({ activity }) =>
    Object.entries(activity?.controllers ?? {}).map(([controller, tally]) => [{ controller }, tally[field]]),
})

const DEFINITIONS: Definition[] = [
  ofProvider('slipway_provider_leading', "1 while it holds its cluster's Lease", ({ activity }) => Boolean(activity)),
  ofProvider(
    'slipway_provider_ledger_current',
    '1 while it leads, and hears the manager',
    ({ activity }) => activity?.isLedgerCurrent,
  ),
  ofProvider('slipway_autoscaler_waiting_pods', 'Pods that wait for a node', ({ activity }) => activity?.waitingPods),
  {
    name: 'slipway_autoscaler_decisions_total',
    help: 'Decisions to add, remove, repair or keep a machine',
    label: 'action',
    samples: ({ activity }) => Object.entries(activity?.decisions ?? {}).map(([action, count]) => [{ action }, count]),
  },
  ofController('slipway_controller_reconciles_total', 'Reconciles that have ended', 'reconciles'),
  ofController('slipway_controller_errors_total', 'Those that failed', 'errors'),
  ofController('slipway_controller_busy_seconds_total', 'The time that they took', 'seconds'),
  ofController('slipway_controller_waiting_keys', 'Objects that wait to be reconciled', 'waiting'),
  ofController('slipway_controller_failing_keys', 'Objects whose last reconcile failed', 'failing'),
]

/** A provider keeps plain numbers, and so starts without the metrics library. */
export function providerRegistry(providers: Vitals[]): Registry {
  const registry = new Registry()
  for (const { name, help, label, samples } of DEFINITIONS) {
    const config = { name, help, labelNames: label ? ['cluster', label] : ['cluster'], registers: [registry] }
    const metric: Pick<Counter, 'inc'> = name.endsWith('_total') ? new Counter(config) : new Gauge(config)
    for (const vitals of providers) {
      for (const [labels, value] of samples(vitals)) metric.inc({ cluster: vitals.cluster, ...labels }, value)
    }
  }
  return registry
}
