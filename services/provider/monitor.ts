import type { Activity, Vitals } from '../client/monitoring.ts'
import type { Election } from './kube/lease.ts'

/** What can be seen of a provider from outside. It fills this in as it goes. */
export class Monitor {
  cluster = ''
  election: Election | undefined
  /** Set while it holds the Lease. */
  activity: (() => Activity) | undefined

  vitals(): Vitals {
    return { cluster: this.cluster, activity: this.activity?.() }
  }

  reasonToRestart(): string | undefined {
    return this.election?.isStuck ? 'It has stopped asking for the Lease.' : undefined
  }

  /** One that stands by is ready. */
  reasonToAvoid(): string | undefined {
    if (!this.election) return 'It waits for the manager to tell of its cluster.'
    if (!this.election.isAnswered) return 'Kubernetes does not answer for the Lease.'
    return this.activity?.().isLedgerCurrent === false ? 'The manager is out of reach.' : undefined
  }
}
