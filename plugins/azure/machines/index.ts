import { together } from '../../kit/together.ts'
import { type Iaas, type Machine, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { EVERY_GROUP, type Tracked } from '../arm/collection.ts'
import { parseId } from '../arm/ids.ts'
import { placeOf } from '../networks/place.ts'
import { belongsTo, checkNew, checkOwn, excludes, isMadeUnder } from '../ownership.ts'
import { define, keyThatNobodyHolds, partsOf } from './definition.ts'
import { create, destroy, start } from './lifecycle.ts'
import { describe, type Survey, Surveyor } from './survey.ts'

export function machines(account: Account): Iaas['machines'] {
  const { location } = account.settings
  const surveyor = new Surveyor(account)
  let adminKey: Promise<string> | undefined

  /** The ids of the machines that have a part which passes a test, whether or not their VMs were ever made. */
  function idsIn({ machines, cards, addresses }: Survey, test: (part: Tracked) => boolean): string[] {
    const parts = [...machines.values(), ...cards.values(), ...addresses.values()].filter(test)
    const places = parts.map(({ id = '' }) => parseId(id))
    return [...new Set(places.map(({ group, name }) => account.machines.id(group, name)))]
  }

  /** Where a key's machine is. If the lists have no part of it they may be behind, so it is where it could be. */
  async function locate(key: ResourceKey, survey: Survey, signal: AbortSignal): Promise<string[]> {
    const seen = idsIn(survey, (part) => isMadeUnder(part, key, 'machine'))
    if (seen.length > 0) return seen
    const groups = [...(await account.groups.ofNetworks(key.owner, signal)).keys()]
    return groups.map((group) => partsOf(account, group, key).machine)
  }

  async function revive(key: ResourceKey, id: string, signal: AbortSignal): Promise<Machine> {
    checkOwn(await account.machines.watch(id, signal), key, 'machine')
    const seen = await surveyor.sight(id, await surveyor.survey(parseId(id).group, signal), signal)
    if (!seen) throw new PluginError('transient', `${id} was deleted while it was being asked for.`)
    if (seen.status === 'stopped') await start(account, id, signal)
    return describe(id, location, { ...seen, status: 'running' })
  }

  return {
    async ensure(key, spec, signal) {
      const { name: group } = placeOf(account, spec.network)
      const parts = partsOf(account, group, key)
      const isListed = (await account.machines.list(group, signal)).has(parts.machine)
      if (isListed || (key.cloudId && (await account.machines.get(parts.machine, signal)))) {
        return revive(key, parts.machine, signal)
      }
      checkNew(key)
      adminKey ??= keyThatNobodyHolds()
      const definition = await define(account, { key, spec, adminKey: await adminKey }, signal)
      const made = await create(account, parts, definition, signal)
      return made ? describe(parts.machine, location, made) : revive(key, parts.machine, signal)
    },

    async find(key, signal) {
      const known = key.cloudId && account.machines.canonical(key.cloudId)
      const survey = await surveyor.survey(known ? parseId(known).group : EVERY_GROUP, signal)
      for (const id of known ? [known] : await locate(key, survey, signal)) {
        const seen = await surveyor.sight(id, survey, signal)
        if (seen && !known) checkOwn(seen.machine, key, 'machine')
        if (seen) return describe(id, location, seen)
      }
      return undefined
    },

    async *list(owner, signal) {
      const survey = await surveyor.survey(EVERY_GROUP, signal)
      for (const id of idsIn(survey, (part) => belongsTo(part, owner, 'machine'))) {
        const { group, name } = parseId(id)
        const card = survey.cards.get(account.interfaces.id(group, name))
        const address = survey.addresses.get(account.publicIps.id(group, name))
        const seen = survey.machines.has(id) ? await surveyor.sight(id, survey, signal) : undefined
        if (seen || card || address) yield describe(id, location, seen ?? { card, address, status: 'stopped' })
      }
    },

    async remove(key, signal) {
      const survey = await surveyor.survey(EVERY_GROUP, signal)
      const ids = (await locate(key, survey, signal)).filter((id) => !excludes(key, id))
      for (const id of ids) checkOwn(survey.machines.get(id), key, 'machine')
      await together(ids.map((id) => destroy(account, partsOf(account, parseId(id).group, key), signal)))
    },
  }
}
