import { z } from 'zod'
import { overlaps, prefixOf } from '../../kit/ranges.ts'
import { type OperationContext, PluginError } from '../../sdk/index.ts'
import type { Made } from '../resources.ts'
import { allOfKind, networkOf } from './node.ts'

// Whether a cluster's pods will be able to reach each other.

export const range = (longestPrefix: number): z.ZodType<string> =>
  z.cidrv4().refine((cidr) => prefixOf(cidr) <= longestPrefix, `expected a range of /${longestPrefix} or larger`)

export function refuseOverlap(ranges: Record<string, string>): void {
  for (const [name, cidr] of Object.entries(ranges)) {
    const other = Object.entries(ranges).find(
      ([otherName, otherCidr]) => otherName !== name && overlaps(cidr, otherCidr),
    )
    if (other)
      throw new PluginError('invalid', `${name}, ${cidr}, overlaps ${other.join(', ')}. Give each a range of its own.`)
  }
}

async function hasRoutes(network: Made<'network'>, { ledger }: OperationContext): Promise<boolean> {
  return (await ledger.cloudOf(network.key)).networks.addRoute !== undefined
}

/** Left to itself, a cluster has an overlay only where its cloud has no routes. */
export async function needsOverlay(asked: boolean | undefined, context: OperationContext): Promise<boolean> {
  return asked ?? !(await hasRoutes(await networkOf(context), context))
}

/** For a pool that is to stand on `network`. */
export async function refuseUnconnected(
  network: Made<'network'>,
  cluster: Made<'cluster'>,
  context: OperationContext,
): Promise<void> {
  const { spec } = cluster
  if (spec.podCidr === undefined) return
  const remedy = 'Install the cluster with `overlay: true`.'
  if (!spec.overlay) {
    if (!(await hasRoutes(network, context))) {
      throw new PluginError('invalid', `${network.cloud} has no routes to pods. ${remedy}`)
    }
    if (network.key !== cluster.parent) {
      context.log(
        'warning',
        `Nothing routes pods' traffic between ${network.name} and the cluster's network. ${remedy}`,
      )
    }
    return
  }

  const pools = await context.ledger.list({ kind: 'pool' })
  const inUse = new Set([cluster.parent, ...pools.map(({ parent }) => parent)])
  const others = (await allOfKind('network', context)).flatMap(({ key, name, state }) =>
    state && key !== network.key && inUse.has(key) ? [{ name, ...state }] : [],
  )
  refuseOverlap({
    [`The network ${network.name}`]: network.state.cidr,
    ...Object.fromEntries(others.map(({ name, cidr }) => [`the network ${name}`, cidr])),
    pod_cidr: spec.podCidr,
    ...(!spec.attached && { service_cidr: spec.serviceCidr }),
  })
  // A volume names only its zone.
  for (const { name, zones } of others) {
    const shared = zones.find((zone) => network.state.zones.includes(zone))
    if (!shared) continue
    throw new PluginError(
      'invalid',
      `The networks ${network.name} and ${name} both have a zone named ${shared}, so a pod could be put where its disk is not. Give each its own zones.`,
    )
  }
}
