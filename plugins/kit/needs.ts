import { type Needs, PluginError } from '../sdk/index.ts'

/**
 * For a cloud whose load balancers are HAProxy on a host of the user's. Once machines stand it refuses nothing, since
 * that host may have been lost, and the rest must still be able to change.
 */
export function requireBalancerHost(host: object | null | undefined, needs: Needs | undefined): void {
  if (host || !needs?.balancers?.length || needs.isUnderWay) return
  throw new PluginError(
    'invalid',
    'The blueprint has a load balancer, and this cloud has none of its own. Give its setting `load_balancers` a host to run HAProxy on.',
  )
}
