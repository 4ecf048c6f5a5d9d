import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { Logger } from 'pino'
import { type ClusterLedger, mandateOf, PROVIDER_LEASE } from '../client/cluster-ledger.ts'
import { runControllers } from './controllers.ts'
import { readKubeconfig } from './kube/kubeconfig.ts'
import { Election, WrongMandate } from './kube/lease.ts'
import { Transport } from './kube/transport.ts'
import { awaitCluster } from './ledger/mirror.ts'
import { systemClock as clock } from './runtime/clock.ts'

export type ProviderOptions = {
  /** The text of a kubeconfig. */
  kubeconfig: string
  ledger: ClusterLedger
  log: Logger
}

/**
 * Serves one cluster until aborted, then gives up the Lease. It outlasts outages of Kubernetes and of the ledger, and
 * rejects only when the kubeconfig is unreadable, or leads to a cluster that is another deployment's or a later release's.
 */
export async function runProvider({ kubeconfig, ledger, log }: ProviderOptions, signal: AbortSignal): Promise<void> {
  const transport = new Transport(await readKubeconfig(kubeconfig))
  try {
    const charge = await awaitCluster({ ledger, clock, log }, signal)
    if (!charge) return
    // To the wrong ledger, every machine and balancer would look abandoned.
    const mandate = mandateOf(charge.key, charge.term)
    const identity = `${hostname()}_${randomUUID()}`
    const election = new Election({ lease: PROVIDER_LEASE, identity, mandate, transport, clock, log })
    await election.run((term) => runControllers({ transport, ledger, clock, random: Math.random, log }, term), signal)
  } catch (error) {
    if (!(error instanceof WrongMandate)) throw error
    throw new Error(
      `This cluster belongs to another deployment or manager: ${error.message}. Check the kubeconfig, the deployment id and the manager's URL.`,
    )
  } finally {
    transport.close()
  }
}
