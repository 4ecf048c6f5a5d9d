import { tolerate } from '../../kit/refusals.ts'
import { type LoadBalancer, type LoadBalancerSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { insist, waitFor } from '../consistency.ts'
import { NOT_FOUND, OUT_OF_DATE } from '../errors.ts'
import type { Driver } from '../resources.ts'
import { keyOf, nameOf, tagOf } from '../tags.ts'
import { deleteBackend } from './backends.ts'
import { removeFirewall } from './firewall.ts'
import { type Balancer, balancerByArn, balancersOf, ownBackends, ownBalancer } from './look-up.ts'
import { walk } from './walk.ts'

class Difference extends Error {}

export const loadBalancers: Driver<LoadBalancerSpec, LoadBalancer> = {
  async ensure(call, key, spec) {
    const balancer = await insist(call, OUT_OF_DATE, () => walk(call, key, spec, (_difference, repair) => repair()))
    // Until then, its name does not resolve.
    if (!isServing(balancer)) {
      await waitFor(call, `${nameOf(key)} to be active`, async () => isServing(await ownBalancer(call, key)))
    }
    return describe(balancer)
  },

  async find(call, key) {
    const balancer = await (key.cloudId === undefined ? ownBalancer(call, key) : balancerByArn(call, key.cloudId))
    return balancer && describe(balancer)
  },

  list: async (call, owner) => (await balancersOf(call, owner)).map(describe),

  async remove(call, key) {
    const { LoadBalancerArn } = (await ownBalancer(call, key)) ?? {}
    if (LoadBalancerArn) {
      if (LoadBalancerArn !== (key.cloudId ?? LoadBalancerArn)) return
      await tolerate(NOT_FOUND, call.elb.send('DeleteLoadBalancer', { LoadBalancerArn }))
    }
    for (const backend of await ownBackends(call, key)) await deleteBackend(call, backend)
    await removeFirewall(call, key)
  },
}

export async function drift(call: Call, key: ResourceKey, spec: LoadBalancerSpec): Promise<string | undefined> {
  try {
    await walk(call, key, spec, (difference) => Promise.reject(new Difference(difference)))
    return undefined
  } catch (error) {
    if (error instanceof Difference) return error.message
    throw error
  }
}

function isServing(balancer: Balancer | undefined): boolean {
  const { Code = 'provisioning', Reason } = balancer?.State ?? {}
  if (Code === 'failed') throw new PluginError('invalid', `AWS could not set up the load balancer: ${Reason}`)
  return Code !== 'provisioning'
}

function describe(balancer: Balancer): LoadBalancer {
  const { LoadBalancerArn: id = '', DNSName = '' } = balancer
  return { key: keyOf(balancer), id, address: tagOf(balancer, 'address') ?? DNSName }
}
