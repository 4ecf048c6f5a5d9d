import { isDeepStrictEqual } from 'node:util'
import type { Identified, ResourceKind, Volume } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import { editLedger } from './edit.ts'
import { wantAgain } from './intents.ts'
import { cloudIdOf, getRecord, keyOf, PROVIDER } from './records.ts'
import { listAll } from './strays.ts'
import type { Visit } from './visit.ts'

type Children = (parents: ResourceRecord[], kind: ResourceKind) => ResourceRecord[]

/**
 * Holds a network's nodes, routes and disks against three lists from its cloud, however many they are. A list may lag,
 * so it decides nothing: what differs is looked up by itself, and a route that is missing is added again.
 */
export async function takeCensus(visit: Visit): Promise<void> {
  const { engine, record: network } = visit
  const live = await resources.listLive(engine.store.sql, { deployment: network.deployment })
  const settled: Children = (parents, kind) => {
    const keys = new Set(parents.map(({ key }) => key))
    return live.filter((row) => row.kind === kind && keys.has(row.parent ?? '') && isSettled(row))
  }
  const pools = live.filter(({ kind, parent }) => kind === 'pool' && parent === network.key)
  const machines = settled(pools, 'machine')
  const hasOverlay = live.some(({ kind, spec }) => kind === 'cluster' && spec.overlay)
  const doubted = [
    ...(await amongMachines(visit, machines)),
    ...(hasOverlay ? [] : await amongRoutes(visit, machines, settled)),
    ...(await amongDisks(visit, settled([network], 'volume'), machines, settled)),
  ]
  if (doubted.length === 0) return

  await editLedger(engine, { deployment: network.deployment }, async (edit) => {
    for (const { key } of doubted) {
      const current = await getRecord(edit.tx, key)
      if (current.phase !== 'ready') continue
      if (current.kind === 'route') await wantAgain(engine, edit, current)
      else await edit.update(current, { checkWanted: true, dueAt: engine.clock.now() })
    }
  })
}

const isSettled = ({ owner, phase }: ResourceRecord): boolean => owner === PROVIDER && phase === 'ready'

const cloudIdsOf = (records: ResourceRecord[]): Map<unknown, string | undefined> =>
  new Map(records.map((record) => [record.key, cloudIdOf(record)]))

const byId = <State extends Identified>(states: State[]): Map<string | undefined, State> =>
  new Map(states.map((state) => [state.id, JSON.parse(JSON.stringify(state))]))

async function amongMachines(visit: Visit, machines: ResourceRecord[]): Promise<ResourceRecord[]> {
  if (machines.length === 0) return []
  const { engine, record: network, signal } = visit
  const listed = byId(await visit.onCloud((iaas) => listAll(iaas.machines, keyOf(engine, network).owner, signal)))
  return machines.filter((machine) => !isDeepStrictEqual(listed.get(cloudIdOf(machine)), machine.state))
}

async function amongRoutes(visit: Visit, machines: ResourceRecord[], settled: Children): Promise<ResourceRecord[]> {
  if (machines.length === 0) return []
  const { record: network, signal } = visit
  const routes = await visit.onCloud(async ({ networks }) => networks.listRoutes?.(cloudIdOf(network) ?? '', signal))
  if (!routes) return []
  const cloudIds = cloudIdsOf(machines)
  const targets = new Map<unknown, string>(routes.map(({ cidr, machine }) => [cidr, machine]))
  const isMissing = ({ spec, parent }: ResourceRecord): boolean => targets.get(spec.cidr) !== cloudIds.get(parent)
  return settled(machines, 'route').filter(isMissing)
}

/** An adopted disk lacks our tags, and so is in no list, and always looked up. */
async function amongDisks(
  visit: Visit,
  disks: ResourceRecord[],
  machines: ResourceRecord[],
  settled: Children,
): Promise<ResourceRecord[]> {
  if (disks.length === 0) return []
  const { engine, record: network, signal } = visit
  const listed = byId(await visit.onCloud((iaas) => listAll(iaas.volumes, keyOf(engine, network).owner, signal)))
  const cloudIds = cloudIdsOf([...disks, ...machines])
  const seen = (key: string | null): Volume | undefined => listed.get(cloudIds.get(key))
  const isDetached = ({ parent, spec }: ResourceRecord): boolean =>
    cloudIds.has(spec.machine) && seen(parent)?.attachedTo !== cloudIds.get(spec.machine)
  return [
    ...disks.filter(({ key, state }) => seen(key)?.sizeBytes !== state?.sizeBytes),
    ...settled(disks, 'attachment').filter(isDetached),
  ]
}
