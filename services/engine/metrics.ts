import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import { executions } from '../store/index.ts'

/** What one process has done. No label holds a user's text. */
export class Metrics {
  readonly registry = new Registry()

  readonly runningJobs = new Gauge({
    name: 'slipway_queue_running_jobs',
    help: 'Jobs that this process works on. A lane is `execution`, or a kind of resource',
    labelNames: ['lane'],
    registers: [this.registry],
  })

  readonly endedExecutions = new Counter({
    name: 'slipway_executions_ended_total',
    help: 'Executions that this process saw to their end',
    labelNames: ['status'],
    registers: [this.registry],
  })

  readonly executionSeconds = new Histogram({
    name: 'slipway_execution_duration_seconds',
    help: 'From their first start to their end',
    labelNames: ['workflow'],
    buckets: [1, 10, 60, 300, 900, 3600],
    registers: [this.registry],
  })

  readonly cloudCalls = new Counter({
    name: 'slipway_cloud_calls_total',
    help: 'Calls to an IaaS plugin. An outcome is `ok`, `transient`, `capacity`, `denied` or `invalid`',
    labelNames: ['iaas', 'call', 'outcome'],
    registers: [this.registry],
  })

  readonly cloudCallSeconds = new Histogram({
    name: 'slipway_cloud_call_duration_seconds',
    help: 'The time that they took',
    labelNames: ['iaas', 'call'],
    buckets: [0.1, 0.5, 2, 10, 60, 300],
    registers: [this.registry],
  })

  readonly requests = new Counter({
    name: 'slipway_http_requests_total',
    help: 'Requests that this manager has answered',
    labelNames: ['status'],
    registers: [this.registry],
  })

  readonly providerRestarts = new Counter({
    name: 'slipway_provider_restarts_total',
    help: 'Times that a provider of this manager ended unasked, or failed to start',
    registers: [this.registry],
  })

  constructor() {
    // Prometheus sees no increase in a series that is born with its first count.
    for (const status of executions.ENDED) this.endedExecutions.inc({ status }, 0)
    this.requests.inc({ status: 500 }, 0)
  }
}
