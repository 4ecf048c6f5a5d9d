import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { Logger } from 'pino'
import type { ClusterLedger } from '../client/cluster-ledger.ts'
import { runControllers } from './controllers.ts'
import { Election, WrongMandate } from './kube/lease.ts'
import { Transport } from './kube/transport.ts'
import { LedgerMirror } from './ledger/mirror.ts'
import { systemClock as clock } from './runtime/clock.ts'
import { scoped } from './runtime/scope.ts'

export type ProviderOptions = {
  /** The text of a kubeconfig. */
  kubeconfig: string
  ledger: ClusterLedger
  log: Logger
}

const LEASE = { namespace: 'kube-system', name: 'slipway-provider' }

/**
 * Serves one cluster until aborted, then gives up the Lease. It outlasts outages of Kubernetes and of the ledger, and
 * rejects only when the kubeconfig is unreadable or leads to another deployment's cluster.
 */
export async function runProvider(options: ProviderOptions, signal: AbortSignal): Promise<void> {
  const { log } = options
  const transport = new Transport(options.kubeconfig)
  const ledger = new LedgerMirror({ ledger: options.ledger, clock, log })

  async function serve(signal: AbortSignal): Promise<void> {
    while (ledger.all('cluster').length === 0 && !signal.aborted) await ledger.nextUpdate(signal)
    const [cluster] = ledger.all('cluster')
    if (!cluster) return
    // To the wrong ledger, every machine and balancer would look abandoned.
    const mandate = `cluster ${cluster.key}`
    const election = new Election({
      lease: LEASE,
      identity: `${hostname()}_${randomUUID()}`,
      mandate,
      transport,
      clock,
      log,
    })
    await election.run((term) => runControllers({ transport, ledger, clock, random: Math.random, log }, term), signal)
  }

  try {
    await scoped(signal, (scope) => Promise.all([ledger.run(scope.signal), serve(scope.signal)]))
  } catch (error) {
    if (!(error instanceof WrongMandate)) throw error
    throw new Error(
      `This cluster belongs to another deployment: ${error.message}. Check the kubeconfig and the deployment id.`,
    )
  } finally {
    transport.close()
  }
}
