import type { Resource, ResourceKind, ResourceRequest } from '../../plugins/sdk/index.ts'

/** The kinds that a provider may ask for. */
export type ProvidedKind = Extract<ResourceKind, 'machine' | 'route' | 'volume' | 'attachment' | 'load_balancer'>

export type LedgerUpdate = {
  /** True when `resources` is every live resource. Otherwise it is those that changed, tombstones included. */
  complete: boolean
  resources: Resource[]
}

/** One deployment's ledger, as its provider uses it. Calls return once the intent is stored, not once it is done. */
export interface ClusterLedger {
  /** A complete update, then changes. It ends or throws when the connection is lost: call it again. */
  watch(signal: AbortSignal): AsyncIterable<LedgerUpdate>
  /**
   * Asks for a resource, or changes the spec of the live one of that kind and name. Repeating a request changes
   * nothing, except that a `failed` or `lost` resource is tried again. It is refused while a resource of that name or
   * the parent is `deleting`, and once the cluster is being uninstalled.
   */
  request<Kind extends ProvidedKind>(request: ResourceRequest<Kind>, signal: AbortSignal): Promise<Resource<Kind>>
  /** Starts the removal. A resource with live children stays `deleting` until they are gone. */
  release(key: string, signal: AbortSignal): Promise<Resource>
  /**
   * Has a `ready` resource looked up in its cloud: for a network, its nodes and routes too. It is `checking` until the
   * answer, a `state`, `lost` or a `failure`, arrives through `watch`.
   */
  check(key: string, signal: AbortSignal): Promise<Resource>
}

/** The ConfigMap in which a provider tells the manager what its autoscaler is doing. */
export const REPORT = { namespace: 'kube-system', name: 'slipway-status' }
