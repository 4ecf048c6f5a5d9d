import { randomBytes } from 'node:crypto'
import { providerRegistry } from '../../dist/services/cli/wiring/provider-metrics.js'
import { systemClock as clock } from '../../dist/services/engine/clock.js'
import { Metrics } from '../../dist/services/engine/metrics.js'
import { storeRegistry } from '../../dist/services/manager/store-metrics.js'
import { openStore } from '../../dist/services/store/index.js'
import { code, page, table } from './markdown.js'

const tableOf = (registry) =>
  table(
    ['Metric', 'Type', 'Labels', 'Meaning'],
    registry
      .getMetricsAsArray()
      .map(({ name, type, labelNames, help }) => [code(name), type, labelNames.map(code).join(', '), help]),
  )

export async function metricsPage() {
  const store = await openStore({ dialect: 'sqlite', file: ':memory:' }, randomBytes(32))
  const ofStore = await storeRegistry({ store, clock }).finally(() => store.close())
  return page(
    'Metrics',
    'the registries',
    "Every process also has prom-client's own, such as `process_resident_memory_bytes`. [Running in production](../production.md#metrics-and-alerts) says where they are served.",
    '## The store',
    'Each manager of a store reports the same, so take their `max`.',
    tableOf(ofStore),
    '## A manager or a worker',
    'Each reports its own share, so take their `sum`.',
    tableOf(new Metrics().registry),
    '## A provider',
    "A manager reports those that it runs. `cluster` is the key of the cluster's row in `slipway resources list`. Counters start again whenever a provider takes the Lease.",
    tableOf(providerRegistry([])),
  )
}
