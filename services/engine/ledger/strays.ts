import type { Iaas, Identified, Owner, ResourceKind, Resources, Subject } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { messageOf } from '../refusal.ts'
import { Secrecy } from '../secrecy.ts'
import { cloudIdOf, keyOf } from './records.ts'
import { nextVisit, SUSPICION_MS } from './schedule.ts'
import type { Visit } from './visit.ts'

/** The kinds that carry our tags, in an order in which they can be removed. */
export const TAGGED = {
  load_balancer: 'loadBalancers',
  address: 'addresses',
  machine: 'machines',
  volume: 'volumes',
  snapshot: 'snapshots',
  network: 'networks',
} as const

export type TaggedKind = keyof typeof TAGGED

const isTagged = (kind: ResourceKind): kind is TaggedKind => kind in TAGGED

/** An uninstall gave it up, and left it in its cloud. */
const isRetained = (seen: Identified, record: ResourceRecord | undefined): record is ResourceRecord =>
  record?.phase === 'deleted' && record.adopted && seen.id === cloudIdOf(record)

/** Something that a cloud holds under our tags, and that no row of the ledger accounts for. */
function isStray(seen: Identified, record: ResourceRecord | undefined): boolean {
  if (!record || record.phase === 'deleted') return !isRetained(seen, record)
  return record.phase === 'ready' && seen.id !== cloudIdOf(record)
}

export async function listAll<State extends Identified = Identified>(
  collection: Pick<Resources<never, State>, 'list'> | undefined,
  owner: Owner,
  signal: AbortSignal,
): Promise<State[]> {
  const all: State[] = []
  for await (const resource of collection?.list(owner, signal) ?? []) all.push(resource)
  return all
}

/** Removes what a late call made under this row's key: a twin of a live resource, or a ghost of a deleted one. */
export async function reap(visit: Visit): Promise<void> {
  const { engine, record, signal } = visit
  const { kind } = record
  if (isTagged(kind) && !record.adopted) {
    const seen = await visit.onCloud((iaas) =>
      listAll<Identified>(iaas[TAGGED[kind]], keyOf(engine, record).owner, signal),
    )
    for (const stray of seen.filter((resource) => resource.key === record.key && isStray(resource, record))) {
      engine.log.warn({ resource: record.key }, `Removing ${kind} ${stray.id}, which a late call made`)
      await visit.onCloud(async (iaas) => iaas[TAGGED[kind]]?.remove(keyOf(engine, record, stray.id), signal))
    }
  }
  if (kind === 'load_balancer' && record.phase === 'ready' && !record.adopted) {
    // A late call may also have brought back the members of an earlier wish.
    await visit.drive(record, cloudIdOf(record), (driver, resource, context) => driver.ensure(resource, context))
  }
  await visit.update((current) => {
    const isOver = !isTagged(kind) || engine.clock.now() - (current.suspectSince ?? 0) > SUSPICION_MS
    const suspectSince = isOver ? null : current.suspectSince
    return { suspectSince, dueAt: nextVisit({ ...current, suspectSince }, engine) }
  })
}

type Finding = { cloud: string; deployment: string; kind: TaggedKind; id: string; key: string }

export type Sweep = {
  strays: (Finding & { deleted: boolean })[]
  /** These are never deleted. */
  retained: (Finding & { subject: Subject | null })[]
  /** What could not be listed or removed. */
  failures: string[]
}

/** Finds the strays on every cloud that the tenant ever used, and removes them if told to. */
export async function sweep(engine: Engine, tenant: string, remove: boolean, signal: AbortSignal): Promise<Sweep> {
  const result: Sweep = { strays: [], retained: [], failures: [] }
  const networks = await resources.networksEver(engine.store.sql, tenant)
  const places = new Map(networks.map((network) => [JSON.stringify([network.deployment, network.cloud]), network]))
  for (const place of places.values()) {
    const secrecy = new Secrecy()
    const attempt = (work: () => Promise<void>): Promise<unknown> =>
      work().catch((error: unknown) =>
        result.failures.push(`${place.cloud.iaas}, for ${place.deploymentId}: ${secrecy.redact(messageOf(error))}`),
      )
    await attempt(async () => {
      const { iaas } = await engine.clouds.account(place, secrecy)
      const { owner } = keyOf(engine, place)
      const { strays, retained } = await search(engine, iaas, place, signal)
      result.retained.push(...retained)
      for (const stray of strays) {
        result.strays.push(stray)
        if (!remove) continue
        await attempt(async () => {
          await iaas[TAGGED[stray.kind]]?.remove({ id: stray.key, owner, cloudId: stray.id }, signal)
          stray.deleted = true
        })
      }
    })
  }
  return result
}

async function search(
  engine: Engine,
  iaas: Iaas,
  place: ResourceRecord,
  signal: AbortSignal,
): Promise<Omit<Sweep, 'failures'>> {
  const found: Omit<Sweep, 'failures'> = { strays: [], retained: [] }
  for (const kind of Object.keys(TAGGED) as TaggedKind[]) {
    // The cloud is read first. A row is committed before its call, so whatever was listed has its row by now.
    const listed = await listAll<Identified>(iaas[TAGGED[kind]], keyOf(engine, place).owner, signal)
    const inUse = new Set(
      (await resources.listLive(engine.store.sql, { kind })).filter(({ adopted }) => adopted).map(cloudIdOf),
    )
    for (const seen of listed.filter(({ id }) => !inUse.has(id))) {
      const record = await resources.find(engine.store.sql, seen.key)
      const finding = { cloud: place.cloud.iaas, deployment: place.deploymentId, kind, id: seen.id, key: seen.key }
      if (isStray(seen, record)) found.strays.push({ ...finding, deleted: false })
      else if (isRetained(seen, record)) found.retained.push({ ...finding, subject: record.subject })
    }
  }
  return found
}
