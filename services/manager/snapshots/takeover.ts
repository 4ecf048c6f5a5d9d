import type { NewTakeover, Takeover } from '../../client/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { standingClusters } from '../../engine/ledger/clusters.ts'
import { messageOf, Refusal } from '../../engine/refusal.ts'
import { isElsewhere } from '../../engine/standing.ts'
import { type DeploymentRecord, deployments, settings } from '../../store/index.ts'
import { type Mandate, readMandate } from '../clusters/mandate.ts'
import { maintainCluster } from '../clusters/upkeep.ts'
import type { Manager } from '../manager.ts'
import { adoptInto, type Doubt, type Harvest } from './adopt.ts'
import { callFormer, chargesOf } from './succession.ts'

/** A provider reads its Lease every 2 s, and gives up after 7 s without it. Its manager stops when it does. */
const FORMER_STOPS_WITHIN_MS = 10_000
const EVERY_ADDRESS = /\/\/(0\.0\.0\.0|\[::\]):/

/** What only one computer can reach stays with that computer's home, unless that is this computer. */
async function inheritHosts(
  { engine, home }: Manager,
  all: DeploymentRecord[],
  harvest: Harvest,
): Promise<DeploymentRecord[]> {
  const {
    store,
    settings: { hostId },
  } = engine
  const seats = await settings.seats(store.sql)
  const reachable: DeploymentRecord[] = []
  for (const deployment of all) {
    const { host, id, uid } = deployment
    const seat = seats.find((one) => one.hostId === host)
    if (!isElsewhere(engine, deployment)) reachable.push(deployment)
    else if (seat && (await home.inherit(seat))) {
      await store.transaction((tx) => deployments.moveToHost(tx, uid, hostId))
      reachable.push({ ...deployment, host: hostId })
    } else
      harvest.warnings.push(
        `${id} is on another computer, in ${seat?.home ?? 'a home'} there. Only a worker in that home can look after it.`,
      )
  }
  return reachable
}

async function mandateIn(
  engine: Engine,
  deployment: DeploymentRecord,
  signal: AbortSignal,
): Promise<Mandate | undefined> {
  const [cluster] = await standingClusters(engine.store.sql, deployment.uid)
  if (!cluster) return undefined
  return readMandate(engine, deployment).catch(async (error: unknown) => {
    if (Object(error).code !== 'unreachable_error') throw error
    // The snapshot's credentials may have expired.
    await maintainCluster(engine, cluster.key, { signal, isTakingOver: true }).catch(() => {})
    return readMandate(engine, deployment)
  })
}

/** No cloud lists what a deployment has unless it is known by name, so one that the snapshot lacks would bill on unseen. */
async function refuseLater(engine: Engine, urls: string[], doubt: Doubt): Promise<void> {
  for (const answer of await Promise.all(urls.map((url) => callFormer(engine, url, 0)))) {
    for (const { uid, id } of answer?.charges ?? []) {
      if (await deployments.findByUid(engine.store.sql, uid)) continue
      doubt(id, 'It was installed after the snapshot. Restore a later one.')
    }
  }
}

/** Says whether the former manager has confirmed that it stopped. */
async function stopFormer(
  engine: Engine,
  { urls, mandates, term }: { urls: string[]; mandates: Mandate[]; term: number },
  signal: AbortSignal,
): Promise<boolean> {
  for (const mandate of mandates) await mandate.write(term)
  const answers = await Promise.all(urls.map((url) => callFormer(engine, url, term)))
  const isStopped = answers.some((answer) => answer?.isStopped)
  if (!isStopped && mandates.length > 0) await engine.clock.sleep(FORMER_STOPS_WITHIN_MS, signal)
  return isStopped
}

/** It can be repeated after a failure at any point, and after `force`, to adopt what did not answer then. */
export async function takeOver(
  manager: Manager,
  { former_url, force }: NewTakeover,
  signal: AbortSignal,
): Promise<Takeover> {
  const { engine } = manager
  const { store, clock, queue } = engine
  const before = await settings.authority(store.sql)
  const isActing = before.standing === 'acting'
  if (isActing && before.term === 0)
    throw new Refusal('conflict_error', 'This manager acts already. Only a restored one takes over.')
  const harvest: Harvest = { adopted: [], unknown: [], warnings: [] }
  const doubt: Doubt = (id, reason) => {
    signal.throwIfAborted()
    if (!force && !isActing)
      throw new Refusal(
        'unreachable_error',
        `This manager still only observes, because of ${id}: ${messageOf(reason)}\nTo take over without what was made there since the snapshot, add --force.`,
      )
    harvest.warnings.push(`${id}: what was made since the snapshot is not adopted. ${messageOf(reason)}`)
  }

  const others = (await settings.seats(store.sql)).filter(({ hostId }) => hostId !== engine.settings.hostId)
  const urls = former_url ? [former_url] : others.map(({ url }) => url)
  await refuseLater(engine, urls, doubt)
  const charges = await inheritHosts(manager, await chargesOf(engine), harvest)
  const mandates = (
    await Promise.all(
      charges.map((one) => mandateIn(engine, one, signal).catch((error: unknown) => doubt(one.id, error))),
    )
  ).filter((one): one is Mandate => one?.term !== undefined)
  const later = Math.max(clock.now(), before.term + 1, ...mandates.map((mandate) => (mandate.term ?? 0) + 1))
  const term = isActing ? before.term : later
  const isStopped = await stopFormer(engine, { urls, mandates: isActing ? [] : mandates, term }, signal)
  if (!isStopped && urls.some((url) => EVERY_ADDRESS.test(url)))
    harvest.warnings.push(
      'The former manager listened on every address, so its own is not known. If it still runs, repeat this with --former URL.',
    )

  for (const one of charges)
    await adoptInto(engine, one, { harvest, doubt, isActing }, signal).catch((error: unknown) => doubt(one.id, error))
  signal.throwIfAborted()
  if (!isActing) await store.transaction((tx) => settings.setAuthority(tx, { standing: 'acting', term }))
  queue.publish('clusters')
  harvest.warnings = [...new Set(harvest.warnings)]
  return { is_former_stopped: isStopped, ...harvest }
}
