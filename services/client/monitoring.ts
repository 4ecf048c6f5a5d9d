/** What a service says of itself at /healthz, /readyz and /metrics. Anyone may read it, so it names no user's things. */
export interface Probes {
  /** Only what a restart would mend. An outage of something else is no such reason. */
  reasonToRestart(): string | undefined
  /** Why it cannot do its work now. */
  reasonToAvoid(): Promise<string | undefined>
  metrics(): Promise<string>
}

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8'

/** A work queue's figures. The first three only grow. */
export type Tally = { reconciles: number; errors: number; seconds: number; waiting: number; failing: number }

/** What a provider has done since it took the Lease. */
export type Activity = {
  isLedgerCurrent: boolean
  waitingPods: number
  decisions: Record<string, number>
  controllers: Record<string, Tally>
}

/** `cluster` is the key of its row in the ledger. One that stands by has no activity. */
export type Vitals = { cluster: string; activity?: Activity | undefined }
