import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import type { Node } from '../model/node.ts'
import { isStarting, type Machine, poolMachineOf } from './fleet.ts'

type Health = {
  /** How many the pools have. */
  nodes: number
  /** Those that are not Ready, and not for being new. */
  ailing: { node: Node; machine: Machine }[]
  /** So many are ailing that they probably share a cause, which new machines would share too. */
  isIll: boolean
}

const MOST_AILING_SHARE = 0.2

export function healthOf({ cluster, ledger, clock }: Pick<Context, 'cluster' | 'ledger' | 'clock'>): Health {
  const members = cluster.nodes.all().flatMap((node) => {
    const found = poolMachineOf(ledger, node)
    return found && isWanted(found.machine) ? [{ node, ...found }] : []
  })
  const ailing = members.filter(({ node, ...found }) => node.ready !== 'True' && !isStarting(node, found, clock.now()))
  return { nodes: members.length, ailing, isIll: ailing.length > Math.ceil(members.length * MOST_AILING_SHARE) }
}
