import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import type { Logger } from 'pino'
import { type ClusterLedger, mandateOf, PROVIDER_LEASE } from '../client/cluster-ledger.ts'
import { runControllers } from './controllers.ts'
import { podAccess, readKubeconfig } from './kube/kubeconfig.ts'
import { Election, WrongMandate } from './kube/lease.ts'
import { Transport } from './kube/transport.ts'
import { awaitCluster } from './ledger/mirror.ts'
import { Monitor } from './monitor.ts'
import { systemClock as clock } from './runtime/clock.ts'

export { Monitor }

export type ProviderOptions = {
  /** The text of a kubeconfig. Without one, it is the service account of the pod around it. */
  kubeconfig: string | undefined
  ledger: ClusterLedger
  monitor?: Monitor
  log: Logger
}

/**
 * Serves one cluster until aborted, then gives up the Lease. It outlasts outages of Kubernetes and of the ledger, and
 * rejects only when the kubeconfig is unreadable, or leads to a cluster that is another deployment's or a later release's.
 */
export async function runProvider(options: ProviderOptions, signal: AbortSignal): Promise<void> {
  const { kubeconfig, ledger, log, monitor = new Monitor() } = options
  const transport = new Transport(kubeconfig === undefined ? podAccess(process.env) : await readKubeconfig(kubeconfig))
  try {
    const charge = await awaitCluster({ ledger, clock, log }, signal)
    if (!charge) return
    // To the wrong ledger, every machine and balancer would look abandoned.
    const mandate = mandateOf(charge.key, charge.term)
    const identity = `${hostname()}_${randomUUID()}`
    const election = new Election({ lease: PROVIDER_LEASE, identity, mandate, transport, clock, log })
    log.info({ cluster: charge.key }, 'Serving the cluster')
    monitor.cluster = charge.key
    monitor.election = election
    const surroundings = { transport, ledger, clock, random: Math.random, log, monitor }
    await election.run((term) => runControllers(surroundings, term), signal)
  } catch (error) {
    if (!(error instanceof WrongMandate)) throw error
    throw new Error(
      `This cluster belongs to another deployment or manager: ${error.message}. Check the kubeconfig, the deployment id and the manager's URL.`,
    )
  } finally {
    transport.close()
  }
}
