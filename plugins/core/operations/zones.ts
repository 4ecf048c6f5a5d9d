import { changeKept } from '../../kit/kept.ts'
import { type OperationContext, PluginError } from '../../sdk/index.ts'
import type { Made } from '../resources.ts'
import { ownResource } from './node.ts'

type Wish = { type: string; spread: boolean; home: Made<'network'> }

/** For a machine whose node names no zone. One that was made stays where it is. */
export async function chooseZone({ type, spread, home }: Wish, context: OperationContext): Promise<string> {
  const { instance, ledger, kept, signal } = context
  const made = await ownResource('machine', context)
  if (made?.state) return made.state.zone

  const { catalog, zonesAreHosts } = await ledger.cloudOf(home.key)
  const offered = (await catalog.machineTypes([type], signal)).flatMap(({ zones }) => zones)
  const zones = home.state.zones.filter((zone) => offered.includes(zone))
  const [first] = zones
  if (!first) {
    throw new PluginError('invalid', `${type} is sold in none of the network's zones: ${home.state.zones.join(', ')}.`)
  }
  if (!spread && !zonesAreHosts) return first

  // A node's instances are made at the same time, so none sees the others' machines yet.
  const rivals = zonesAreHosts ? `${home.name}/${type}` : instance.node.id
  const queue = await changeKept<string[]>(kept, `spread/${rivals}`, (ids = []) =>
    ids.includes(instance.id) ? ids : [...ids, instance.id],
  )
  return zones[queue.indexOf(instance.id) % zones.length] ?? first
}
