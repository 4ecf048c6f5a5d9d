import type { Logger } from 'pino'
import { deploymentContext } from '../../engine/deployment-context.ts'
import type { Engine } from '../../engine/engine.ts'
import { FaultLog } from '../../engine/fault-log.ts'
import type { Lease } from '../../engine/leases.ts'
import { isBeingRestored, standingClusters } from '../../engine/ledger/clusters.ts'
import { changes } from '../../engine/queue/changes.ts'
import type { Topic } from '../../engine/queue/queue.ts'
import { messageOf } from '../../engine/refusal.ts'
import { backoffMs } from '../../engine/retry.ts'
import { Secrecy } from '../../engine/secrecy.ts'
import { LinkedController } from '../../engine/signals.ts'
import { isElsewhere } from '../../engine/standing.ts'
import { type DeploymentRecord, deployments, tokens } from '../../store/index.ts'
import { issueToken } from '../access/tokens.ts'
import { revokeLapsed } from './accounts.ts'
import { recordHistory } from './history.ts'
import { keptKubeconfig } from './kubernetes.ts'
import { claimCluster } from './mandate.ts'
import { keepUp } from './upkeep.ts'

/** All that a provider needs. Two of the three are secrets. */
export type Assignment = { deploymentId: string; token: string; kubeconfig: string }

/** Runs a provider until it ends or the signal aborts, and says how it ended. */
export type Launch = (assignment: Assignment, signal: AbortSignal) => Promise<string>

/** A provider that ran this long was not failing to start, so its next start need not wait. */
const STEADY_MS = 60_000

/** Keeps a provider running for each standing cluster that no other manager looks after. */
export async function superviseProviders(engine: Engine, launch: Launch, signal: AbortSignal): Promise<void> {
  const { store, leases } = engine
  const charges = new Map<string, { dismissal: AbortController; done: Promise<void> }>()

  async function take(uid: string): Promise<void> {
    const deployment = await deployments.findByUid(store.sql, uid)
    if (!deployment || isElsewhere(engine, deployment) || store.vault.fault) return
    const lease = await leases.acquire(`provider:${uid}`)
    if (!lease) return
    const dismissal = new LinkedController(lease.lost)
    const done = lookAfter(engine, { deployment, lease, launch }, dismissal.signal)
    charges.set(uid, { dismissal, done: done.finally(() => charges.delete(uid)) })
  }

  await whenever({ engine, topic: 'clusters', log: engine.log, signal }, async () => {
    const clusters = (await standingClusters(store.sql)).filter((cluster) => !isBeingRestored(cluster))
    const standing = new Set(clusters.map((cluster) => cluster.deployment))
    for (const [uid, { dismissal }] of charges) if (!standing.has(uid)) dismissal.abort()
    for (const uid of standing) if (!charges.has(uid)) await take(uid)
  })
  for (const { dismissal } of charges.values()) dismissal.abort()
  await Promise.all([...charges.values()].map((charge) => charge.done))
}

type Charge = { deployment: DeploymentRecord; lease: Lease; launch: Launch }

async function lookAfter(engine: Engine, charge: Charge, signal: AbortSignal): Promise<void> {
  const { clock, random } = engine
  const log = engine.log.child({ deployment: charge.deployment.id })
  const revoking = whenever({ engine, topic: 'accounts', log, signal }, () => revokeLapsed(engine, charge.deployment))
  const recording = recordHistory(engine, charge.deployment.uid, log, signal)
  const upkeep = keepUp(engine, charge.deployment.uid, log, signal)
  for (let failures = 1; !signal.aborted; failures++) {
    const startedAt = clock.now()
    const ending = await runProvider(engine, charge, signal).catch(messageOf)
    if (signal.aborted) break
    if (ending === undefined) continue
    if (clock.now() - startedAt > STEADY_MS) failures = 1
    engine.metrics.providerRestarts.inc()
    log.warn(`The provider has ended, and will be started again: ${ending}`)
    await clock.sleep(backoffMs(failures, random), signal)
  }
  await Promise.all([revoking, recording, upkeep])
  await charge.lease.release()
}

/** Says how it ended, unless it was dismissed, or is to get a renewed credential. */
async function runProvider(
  engine: Engine,
  { deployment, lease, launch }: Charge,
  signal: AbortSignal,
): Promise<string | undefined> {
  await claimCluster(engine, deployment)
  const work = { deployment: deployment.uid, write: lease.write, secrecy: new Secrecy(), signal }
  await (await engine.plugins.load('core'))?.admitProvider?.(deploymentContext(engine, work))
  const kubeconfig = await keptKubeconfig(engine, deployment.uid, 'provider')
  // This also ends the token of any provider before it, wherever that one ran.
  const token = await issueToken(engine, {
    username: null,
    deployment: deployment.uid,
    description: 'provider',
    expiresAt: null,
  })
  const term = new LinkedController(signal)
  void whenever({ engine, topic: 'clusters', log: engine.log, signal: term.signal }, async () => {
    if ((await keptKubeconfig(engine, deployment.uid, 'provider').catch(() => kubeconfig)) !== kubeconfig) term.abort()
  })
  try {
    const ending = await launch({ deploymentId: deployment.id, token: token.value, kubeconfig }, term.signal)
    if (term.signal.aborted) return undefined
    // A provider ends when another manager has taken its cluster over, and this one must then stop at once.
    await claimCluster(engine, deployment)
    return ending
  } finally {
    term.abort()
    await engine.store.transaction((tx) => tokens.remove(tx, token.id))
  }
}

/** Does the work whenever the topic may have changed. */
async function whenever(
  { engine, topic, log, signal }: { engine: Engine; topic: Topic; log: Logger; signal: AbortSignal },
  work: () => Promise<void>,
): Promise<void> {
  const faults = new FaultLog((fault) =>
    log.error(`The manager cannot look after ${topic}, and keeps trying: ${fault}`),
  )
  for await (const _ of changes(engine, topic, signal)) await faults.watch(work())
}
