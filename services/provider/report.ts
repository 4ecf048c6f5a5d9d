import { isDeepStrictEqual } from 'node:util'
import type { V1ConfigMap } from '@kubernetes/client-node'
import type { Logger } from 'pino'
import type { AutoscalerReport } from '../client/index.ts'
import { REPORT } from '../client/cluster-ledger.ts'
import type { KubeClient } from './kube/client.ts'
import { defineKind, type Wire } from './kube/objects.ts'
import { type Clock, SECOND } from './runtime/clock.ts'
import { type Outcome, SETTLED, WorkQueue } from './runtime/work-queue.ts'

type Options = { kube: KubeClient; clock: Clock; log: Logger }
type Decision = AutoscalerReport['decisions'][number]

const CONFIG_MAP = defineKind(
  { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' },
  ({ data }: Wire<V1ConfigMap>) => ({
    data: data ?? {},
  }),
)

const MOST_LINES = 50
const LONGEST_REASON = 1000
const PACE_MS = SECOND / 2

const shorten = <T extends { reason: string }>(entry: T): string =>
  JSON.stringify({ ...entry, reason: entry.reason.slice(0, LONGEST_REASON) })

/** Keeps the autoscaler's decisions and the waiting pods in a ConfigMap, as lines of JSON. It never holds up its caller. */
export class Report {
  readonly decisions = { add: 0, remove: 0, repair: 0, keep: 0 }
  waitingPods = 0
  readonly #options: Options
  readonly #queue: WorkQueue
  #unwritten: string[] = []
  #pending: string[] | undefined

  constructor(options: Options) {
    this.#options = options
    this.#queue = new WorkQueue({ ...options, concurrency: 1, reconcile: () => this.#write() })
  }

  decide(action: keyof Report['decisions'], subject: string, reason: string): void {
    const { clock, log } = this.#options
    this.decisions[action]++
    log.info({ machine: subject, action }, reason)
    const decision: Decision = { at: new Date(clock.now()).toISOString(), action, subject, reason }
    this.#unwritten = [...this.#unwritten, shorten(decision)].slice(-MOST_LINES)
    this.#queue.addAfter(REPORT.name, PACE_MS)
  }

  pending(waits: AutoscalerReport['pending']): void {
    this.waitingPods = waits.reduce((sum, { count }) => sum + count, 0)
    const lines = waits
      .toSorted((a, b) => b.count - a.count)
      .slice(0, MOST_LINES)
      .map(shorten)
    if (isDeepStrictEqual(lines, this.#pending)) return
    this.#pending = lines
    this.#queue.addAfter(REPORT.name, PACE_MS)
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#queue.run(signal)
  }

  async #write(): Promise<Outcome> {
    const { kube } = this.#options
    const stored = await kube.get(CONFIG_MAP, REPORT)
    if (!stored)
      throw new Error(`The ConfigMap ${REPORT.name} is missing. A manager makes it when it starts the provider.`)
    const written = this.#unwritten
    // A write whose answer was lost may have been stored.
    const decisions = new Set([...(stored.data.decisions?.match(/.+/g) ?? []), ...written])
    const data = { decisions: [...decisions].slice(-MOST_LINES).join('\n'), pending: this.#pending?.join('\n') }
    const isNews = Object.entries(data).some(([name, text]) => text !== undefined && text !== (stored.data[name] ?? ''))
    if (isNews) await kube.patch(stored, { data })
    this.#unwritten = this.#unwritten.filter((line) => !written.includes(line))
    return SETTLED
  }
}
