import type { NewTakeover, Takeover } from '../../client/index.ts'
import { nodeTransport } from '../../client/node-transport.ts'
import { SLIPWAY_API } from '../../client/paths.ts'
import { yieldTo } from '../../engine/authority.ts'
import type { Engine } from '../../engine/engine.ts'
import { isStanding } from '../../engine/ledger/provider-ledger.ts'
import { messageOf, Refusal } from '../../engine/refusal.ts'
import { type DeploymentRecord, deployments, resources, settings } from '../../store/index.ts'
import { type Mandate, readMandate } from '../clusters/mandate.ts'
import { maintainCluster } from '../clusters/upkeep.ts'
import type { Manager } from '../manager.ts'
import { adoptInto, type Harvest } from './adopt.ts'

export const SUCCESSIONS = `${SLIPWAY_API}/successions`

const TELL_TIMEOUT_MS = 5000
/** A provider reads its Lease every 2 s, and gives up after 7 s without it. Its manager stops when it does. */
const FORMER_STOPS_WITHIN_MS = 10_000

/** Only a store with the same data keys can seal this, or open it. */
type Proof = { succeeds: string; term: number }

/** For the former manager. Anything but a successor's proof changes nothing. */
export async function heedSuccessor(engine: Engine, sealed: string): Promise<boolean> {
  const { vault, managerId } = engine.store
  const open = async (): Promise<Partial<Proof>> => Object(vault.open(sealed))
  const { succeeds, term } = await open().catch((): Partial<Proof> => ({}))
  return succeeds === managerId && typeof term === 'number' && yieldTo(engine, term)
}

async function tell({ store }: Engine, url: string, term: number): Promise<boolean> {
  const body = JSON.stringify({ proof: store.vault.seal({ succeeds: store.managerId, term } satisfies Proof) })
  const request = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
    signal: AbortSignal.timeout(TELL_TIMEOUT_MS),
  }
  try {
    let text = ''
    for await (const piece of (await nodeTransport()({ ...request, url: new URL(SUCCESSIONS, url) })).text)
      text += piece
    return JSON.parse(text).standing === 'superseded'
  } catch {
    return false
  }
}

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
    if (!host || host === hostId) reachable.push(deployment)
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
  const cluster = (await resources.listLive(engine.store.sql, { deployment: deployment.uid, kind: 'cluster' })).find(
    isStanding,
  )
  if (!cluster) return undefined
  return readMandate(engine, deployment).catch(async (error: unknown) => {
    if (Object(error).code !== 'unreachable_error') throw error
    // The snapshot's credentials may have expired.
    await maintainCluster(engine, cluster.key, { signal, isTakingOver: true }).catch(() => {})
    return readMandate(engine, deployment)
  })
}

async function withResources({ store: { sql } }: Engine): Promise<DeploymentRecord[]> {
  const uids = new Set((await resources.listLive(sql, { kind: 'network' })).map(({ deployment }) => deployment))
  return (await Promise.all([...uids].map((uid) => deployments.findByUid(sql, uid)))).filter((one) => one !== undefined)
}

/** It can be repeated from the start, after a failure at any point. */
export async function takeOver(
  manager: Manager,
  { former_url, force }: NewTakeover,
  signal: AbortSignal,
): Promise<Takeover> {
  const { engine } = manager
  const { store, clock, queue } = engine
  const before = await settings.authority(store.sql)
  if (before.standing === 'acting')
    throw new Refusal('conflict_error', 'This manager acts already. Only a restored one takes over.')
  const harvest: Harvest = { adopted: [], unknown: [], warnings: [] }
  const tolerate =
    ({ id }: DeploymentRecord) =>
    (error: unknown): undefined => {
      signal.throwIfAborted()
      if (!force)
        throw new Refusal(
          'unreachable_error',
          `This manager still only observes, because of ${id}: ${messageOf(error)}\nTo take over without what was made there since the snapshot, add --force.`,
        )
      harvest.warnings.push(`${id}: what was made since the snapshot is not adopted. ${messageOf(error)}`)
    }

  const charges = await inheritHosts(manager, await withResources(engine), harvest)
  const mandates = (
    await Promise.all(charges.map((one) => mandateIn(engine, one, signal).catch(tolerate(one))))
  ).filter((one) => one?.term !== undefined)
  const term = Math.max(clock.now(), before.term + 1, ...mandates.map((mandate) => (mandate?.term ?? 0) + 1))
  for (const mandate of mandates) await mandate?.write(term)
  const others = (await settings.seats(store.sql)).filter(({ hostId }) => hostId !== engine.settings.hostId)
  const urls = former_url ? [former_url] : others.map(({ url }) => url)
  const isStopped = (await Promise.all(urls.map((url) => tell(engine, url, term)))).includes(true)
  if (!isStopped && mandates.length > 0) await clock.sleep(FORMER_STOPS_WITHIN_MS, signal)

  for (const deployment of charges) await adoptInto(engine, deployment, harvest, signal).catch(tolerate(deployment))
  signal.throwIfAborted()
  await store.transaction((tx) => settings.setAuthority(tx, { standing: 'acting', term }))
  queue.publish('clusters')
  return { is_former_stopped: isStopped, ...harvest }
}
