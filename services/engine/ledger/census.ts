import { isDeepStrictEqual } from 'node:util'
import type { Route } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import { wantAgain } from './intents.ts'
import { cloudIdOf, editLedger, getRecord, keyOf, PROVIDER } from './records.ts'
import { listAll } from './strays.ts'
import type { Visit } from './visit.ts'

/**
 * Holds a network's nodes and routes against two lists from its cloud, however many they are. A list may lag, so it
 * decides nothing: a machine that differs is looked up by itself, and a route that is missing is added again.
 */
export async function takeCensus(visit: Visit): Promise<void> {
  const { engine, record: network, signal } = visit
  const live = await resources.listLive(engine.store.sql, { deployment: network.deployment })
  const childrenOf = (parents: ResourceRecord[]): ResourceRecord[] => {
    const keys = new Set(parents.map(({ key }) => key))
    return live.filter(({ parent }) => keys.has(parent ?? ''))
  }
  const isSettled = ({ owner, phase }: ResourceRecord): boolean => owner === PROVIDER && phase === 'ready'
  const machines = childrenOf(childrenOf([network]).filter(({ kind }) => kind === 'pool')).filter(isSettled)
  if (machines.length === 0) return

  const listed = await visit.onCloud((iaas) => listAll(iaas.machines, keyOf(engine, network).owner, signal))
  const states = new Map(listed.map((state) => [state.id, JSON.parse(JSON.stringify(state))]))
  const changed = machines.filter((machine) => !isDeepStrictEqual(states.get(cloudIdOf(machine) ?? ''), machine.state))
  const inForce = await visit.onCloud(async ({ networks }) => networks.listRoutes?.(cloudIdOf(network) ?? '', signal))
  const missing = inForce ? missingRoutes(childrenOf(machines).filter(isSettled), machines, inForce) : []
  if (changed.length + missing.length === 0) return

  await editLedger(engine, { deployment: network.deployment, write: engine.store.transaction }, async (edit) => {
    for (const { key } of [...changed, ...missing]) {
      const current = await getRecord(edit.tx, key)
      if (current.phase !== 'ready') continue
      if (current.kind === 'route') await wantAgain(engine, edit, current)
      else await edit.update(current, { checkWanted: true, dueAt: engine.clock.now() })
    }
  })
}

function missingRoutes(routes: ResourceRecord[], machines: ResourceRecord[], inForce: Route[]): ResourceRecord[] {
  const cloudIds = new Map(machines.map((machine) => [machine.key, cloudIdOf(machine)]))
  const targets = new Map<unknown, string>(inForce.map(({ cidr, machine }) => [cidr, machine]))
  return routes.filter(({ spec, parent }) => targets.get(spec.cidr) !== cloudIds.get(parent ?? ''))
}
