import type * as Ec2 from '@aws-sdk/client-ec2'
import type * as Elb from '@aws-sdk/client-elastic-load-balancing-v2'
import type * as Pricing from '@aws-sdk/client-pricing'
import type * as Quotas from '@aws-sdk/client-service-quotas'
import { type Lookup, remembered } from '../kit/remembered.ts'
import { SharedReads } from '../kit/shared-reads.ts'
import type { Host } from '../sdk/index.ts'
import { type Caller, Service } from './service.ts'
import type { Settings } from './settings.ts'

const RECALL = { keepMs: 3_600_000, timeoutMs: 120_000 }

type Read<Scope, Answer> = (call: Call, scope: Scope) => Promise<Answer>

/** An account, for the length of one call of the plugin. */
export interface Call {
  readonly settings: Settings
  readonly host: Host
  readonly signal: AbortSignal
  readonly ec2: Caller<typeof Ec2>
  readonly elb: Caller<typeof Elb>
  readonly pricing: Caller<typeof Pricing>
  readonly quotas: Caller<typeof Quotas>
  /** A fresh answer, from one read for all who want it at about the same time. */
  share<Scope, Answer>(read: Read<Scope, Answer>, scope: Scope): Promise<Answer>
  /** An answer that may be an hour old. */
  recall<Answer>(read: Read<string, Answer>, name: string): Promise<Answer>
}

/** One account and region: its clients, and the reads that its calls have in common. */
export class Account {
  readonly #settings: Settings
  readonly #host: Host
  readonly #ec2: Service<typeof Ec2>
  readonly #elb: Service<typeof Elb>
  readonly #pricing: Service<typeof Pricing>
  readonly #quotas: Service<typeof Quotas>
  readonly #shared = new Map<object, SharedReads<unknown, unknown>>()
  readonly #recalled = new Map<object, Lookup<unknown>>()

  constructor(settings: Settings, host: Host) {
    this.#settings = settings
    this.#host = host
    this.#ec2 = new Service(settings, { name: 'ec2', client: 'EC2Client', load: () => import('@aws-sdk/client-ec2') })
    this.#elb = new Service(settings, {
      name: 'elasticloadbalancing',
      client: 'ElasticLoadBalancingV2Client',
      load: () => import('@aws-sdk/client-elastic-load-balancing-v2'),
    })
    this.#pricing = new Service(settings, {
      name: 'pricing',
      client: 'PricingClient',
      load: () => import('@aws-sdk/client-pricing'),
      region: settings.region.startsWith('cn-') ? 'cn-northwest-1' : 'us-east-1',
    })
    this.#quotas = new Service(settings, {
      name: 'servicequotas',
      client: 'ServiceQuotasClient',
      load: () => import('@aws-sdk/client-service-quotas'),
    })
  }

  begin(signal: AbortSignal): Call {
    return {
      settings: this.#settings,
      host: this.#host,
      signal,
      ec2: this.#ec2.caller(signal),
      elb: this.#elb.caller(signal),
      pricing: this.#pricing.caller(signal),
      quotas: this.#quotas.caller(signal),
      share: async (read, scope) => this.#readsOf(read).read(scope, signal),
      recall: (read, name) => this.#lookupOf(read)(name, signal),
    }
  }

  #readsOf<Scope, Answer>(read: Read<Scope, Answer>): SharedReads<Scope, Answer> {
    const gapMs = this.#settings.poll_interval * 1000
    const reads =
      this.#shared.get(read) ?? new SharedReads(gapMs, (scope, signal) => read(this.begin(signal), scope as Scope))
    this.#shared.set(read, reads)
    return reads as SharedReads<Scope, Answer>
  }

  #lookupOf<Answer>(read: Read<string, Answer>): Lookup<Answer> {
    const lookup = this.#recalled.get(read) ?? remembered((name, signal) => read(this.begin(signal), name), RECALL)
    this.#recalled.set(read, lookup)
    return lookup as Lookup<Answer>
  }
}
