import { formatFault } from '../../../plugins/sdk/release.ts'
import { MANDATE, mandateOf, PROVIDER_LEASE, termOf } from '../../client/cluster-ledger.ts'
import { yieldTo } from '../../engine/authority.ts'
import { waitAtMost } from '../../engine/clock.ts'
import type { Engine } from '../../engine/engine.ts'
import { standingClusters } from '../../engine/ledger/clusters.ts'
import { Refusal } from '../../engine/refusal.ts'
import { reasonToIdle } from '../../engine/standing.ts'
import { type DeploymentRecord, deployments, settings } from '../../store/index.ts'
import { proofOf, termIn } from '../snapshots/succession.ts'
import { kubernetesOf, standingCluster } from './kubernetes.ts'

// Two managers of one lineage share no store. What they do share is each cluster, whose Lease says who is the later.

const LEASE = `/apis/coordination.k8s.io/v1/namespaces/${PROVIDER_LEASE.namespace}/leases/${PROVIDER_LEASE.name}`

/** Whoever administers a cluster can write its Lease, and must not be able to stop the manager of all the others. */
const PROOF = 'slipway.io/succession'

export interface Mandate {
  /** Undefined when the Lease names no manager of this cluster. */
  readonly term: number | undefined
  readonly proof: string
  write(term: number): Promise<unknown>
}

/** Throws for a cluster that a later release of Slipway has served. */
export async function readMandate(engine: Engine, deployment: DeploymentRecord): Promise<Mandate> {
  const [{ key }, kubernetes] = [await standingCluster(engine, deployment), await kubernetesOf(engine, deployment)]
  type Lease = { metadata?: { annotations?: Record<string, string> } }
  const { annotations = {} } = (await kubernetes.call<Lease>('GET', LEASE, { tolerated: [404] })).metadata ?? {}
  const fault = formatFault(annotations)
  if (fault) throw new Refusal('illegal_action_error', `The cluster of '${deployment.id}' ${fault}`)
  const mandate = annotations[MANDATE] ?? ''
  return {
    term: mandate.startsWith(mandateOf(key)) ? termOf(mandate) : undefined,
    proof: annotations[PROOF] ?? '',
    write: (term) =>
      kubernetes.call('PATCH', LEASE, {
        body: { metadata: { annotations: { [MANDATE]: mandateOf(key, term), [PROOF]: proofOf(engine, term) } } },
      }),
  }
}

/** Throws unless this manager may serve the cluster. One that finds a later term there stops for good. */
export async function claimCluster(engine: Engine, deployment: DeploymentRecord): Promise<void> {
  const [mandate, { term }] = [await readMandate(engine, deployment), await settings.authority(engine.store.sql)]
  // An etcd snapshot brings back the term of its time.
  if (mandate.term !== undefined && mandate.term < term) await mandate.write(term)
  if (mandate.term === undefined || mandate.term <= term) return
  if (termIn(engine, mandate.proof) === mandate.term) await yieldTo(engine, mandate.term)
  throw new Error(`Another manager has taken the cluster over, as the annotation ${MANDATE} of its Lease says.`)
}

const ASKING_MS = 3000

/** Before a manager does anything, it asks its clusters whether another has taken over while it was away. */
export async function heedClusters(engine: Engine): Promise<void> {
  const { store, clock } = engine
  if (await reasonToIdle(store)) return
  const ask = async (uid: string): Promise<void> => {
    const deployment = await deployments.findByUid(store.sql, uid)
    if (deployment) await claimCluster(engine, deployment)
  }
  const clusters = await standingClusters(store.sql)
  await waitAtMost(clock, ASKING_MS, Promise.allSettled(clusters.map(({ deployment }) => ask(deployment))))
}
