import type { ResourceKind } from '../../../plugins/sdk/index.ts'

export type Job = { lane: 'execution' | ResourceKind; id: string }

/** What changed. Listeners read the news from the store; only `trouble` says what could not be written there. */
export type Topic = `${'events' | 'control' | 'trouble' | 'ledger'}:${string}` | 'clusters' | 'accounts' | 'keys'

/**
 * Wake-up calls between processes. The store is the truth: any call may be lost or come twice, and those who listen
 * also look for themselves now and then.
 */
export interface Queue {
  /** Has one worker look at a job. */
  wake(job: Job, delayMs?: number): void
  /** A job counts against this worker's concurrency until `attend` resolves. */
  consume(attend: (job: Job) => Promise<void>): void
  publish(topic: Topic, message?: string): void
  /** Returns the function that stops listening. */
  subscribe(topic: Topic, listener: (message: string) => void): () => void
  close(): Promise<void>
}
