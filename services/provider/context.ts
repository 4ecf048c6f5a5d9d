import type { Logger } from 'pino'
import type { KubeClient } from './kube/client.ts'
import type { Events } from './kube/events.ts'
import type { KubeObject } from './kube/objects.ts'
import type { LedgerMirror } from './ledger/mirror.ts'
import type { Orders } from './ledger/orders.ts'
import type { ClusterView } from './model/cluster.ts'
import type { Report } from './report.ts'
import type { Clock } from './runtime/clock.ts'
import type { Outcome, WorkQueue } from './runtime/work-queue.ts'

/** What a controller works with, for as long as this process holds the Lease. */
export type Context = {
  cluster: ClusterView
  kube: KubeClient
  events: Events
  report: Report
  ledger: LedgerMirror
  orders: Orders
  clock: Clock
  /** From 0 up to 1. */
  random: () => number
  log: Logger
  signal: AbortSignal
}

export interface Controller {
  readonly name: string
  /** Says which keys to reconcile when something changes. */
  watch(queue: WorkQueue): void
  /** The objects that a key stands for. It is passed over while a later release has written any of them. */
  subjectsOf?(key: string): (KubeObject | undefined)[]
  /** Starts only while the ledger's mirror is current. */
  reconcile(key: string): Promise<Outcome>
}
