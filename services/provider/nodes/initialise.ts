import type { V1NodeAddress } from '@kubernetes/client-node'
import type { Machine } from '../../../plugins/sdk/index.ts'
import type { Patch } from '../kube/client.ts'
import { type Node, taintsWithout } from '../model/node.ts'
import { UNINITIALIZED_TAINT } from '../names.ts'
import type { Checked } from '../runtime/errors.ts'
import { labelsFor, type Pool } from './fleet.ts'

/** One patch, so that no pod is scheduled onto a Node that lacks its labels or its pool's taints. */
export function initialisation(node: Node, pool: Pool, machine: Machine): Checked<Patch> {
  if (node.providedIp && ![machine.privateAddress, machine.publicAddress].includes(node.providedIp)) {
    return {
      problem: `The kubelet's --node-ip is ${node.providedIp}, but its machine has ${machine.privateAddress}. Start the kubelet with that address.`,
    }
  }
  const kept = taintsWithout(node, UNINITIALIZED_TAINT)
  const added = pool.spec.taints.filter(
    ({ key, effect }) => !kept.some((has) => has.key === key && has.effect === effect),
  )
  const labels = Object.entries(labelsFor(pool, machine)).filter(
    ([key]) => !(key in pool.spec.labels && key in node.labels),
  )
  return {
    value: {
      metadata: { labels: Object.fromEntries(labels) },
      spec: { providerID: machine.providerId, taints: [...kept, ...added] },
    },
  }
}

/** The kubelet's own choice comes first, and its host name is kept. */
export function addressesOf(node: Node, { privateAddress, publicAddress }: Machine): V1NodeAddress[] {
  const internal = { type: 'InternalIP', address: privateAddress }
  const external = publicAddress ? [{ type: 'ExternalIP', address: publicAddress }] : []
  const addresses =
    publicAddress && node.providedIp === publicAddress ? [...external, internal] : [internal, ...external]
  return [...addresses, ...node.addresses.filter(({ type }) => type === 'Hostname')]
}
