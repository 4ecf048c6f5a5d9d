import type { Resource, ResourceKind, ResourceRequest } from '../../plugins/sdk/index.ts'

/** The kinds that a provider may ask for. */
export type ProvidedKind = Exclude<ResourceKind, 'network' | 'cluster' | 'pool'>

/** With a `key`, it changes that resource or is refused: a request that comes late then makes no second one. */
export type Order<Kind extends ProvidedKind = ProvidedKind> = ResourceRequest<Kind> & { key?: string | undefined }

/** Asks to use what exists already, and is never to be changed or deleted. `adopt` is its cloud's id. */
export type Adoption<Kind extends ProvidedKind = 'volume' | 'snapshot'> = Omit<Order, 'kind' | 'spec'> & {
  kind: Kind
  spec: Record<string, never>
  adopt: string
}

export type LedgerUpdate = {
  /** True when `resources` is every live resource. Otherwise it is those that changed, tombstones included. */
  complete: boolean
  resources: Resource[]
  /** Its manager's, once it has taken over from another. */
  term?: number | undefined
}

/** One deployment's ledger, as its provider uses it. Calls return once the intent is stored, not once it is done. */
export interface ClusterLedger {
  /** A complete update, then changes. It ends or throws when the connection is lost: call it again. */
  watch(signal: AbortSignal): AsyncIterable<LedgerUpdate>
  /**
   * Asks for a resource, or changes the spec of the live one of that kind and name. Repeating a request changes
   * nothing, except that a `failed` or `lost` resource is tried again: a lost volume or snapshot is only looked for,
   * never made anew. It is refused while a resource of that name, its parent or its source is `deleting`, and once the
   * cluster is being uninstalled.
   */
  request<Kind extends ProvidedKind>(
    request: Order<Kind> | Adoption<Kind>,
    signal: AbortSignal,
  ): Promise<Resource<Kind>>
  /** Starts the removal. A resource with live children stays `deleting` until they are gone. */
  release(key: string, signal: AbortSignal): Promise<Resource>
  /**
   * Has a `ready` resource looked up in its cloud: for a network, its nodes, routes and disks too. It is `checking` until
   * the answer arrives through `watch`: a `state`, `lost`, a `failure`, or `failed` if someone has changed it.
   */
  check(key: string, signal: AbortSignal): Promise<Resource>
}

/** The ConfigMap in which a provider tells the manager what its autoscaler is doing. */
export const REPORT = { namespace: 'kube-system', name: 'slipway-status' }

export const PROVIDER_LEASE = { namespace: 'kube-system', name: 'slipway-provider' }

/** The annotation of a Lease that says what its holder acts for. */
export const MANDATE = 'slipway.io/mandate'

/** A manager that takes over writes its own into the Lease, which ends the providers of the one before. */
export const mandateOf = (cluster: string, term = 0): string =>
  `cluster ${cluster}${term > 0 ? ` in term ${term}` : ''}`

export const termOf = (mandate: string): number => Number(/ in term (\d+)$/.exec(mandate)?.[1] ?? 0)
