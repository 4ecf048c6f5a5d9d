import { hash } from 'node:crypto'

// A manager that takes a cluster over must name what it finds there as the cluster's provider does.

export const ADDRESS_ANNOTATION = 'slipway.io/lb-address'
export const INTERNAL_ANNOTATION = 'slipway.io/lb-internal'
export const SOURCE_RANGES_ANNOTATION = 'service.beta.kubernetes.io/load-balancer-source-ranges'

/** A row's name for something that has no UID, and whose own name is no DNS label. */
export const hashedName = (prefix: string, identity: string): string =>
  `${prefix}-${hash('sha256', identity).slice(0, 20)}`

export const addressName = (namespace: string | undefined, name: string): string =>
  hashedName('address', `${namespace}/${name}`)

export const balancerName = (serviceUid: string): string => `lb-${serviceUid}`

export const snapshotName = (snapshotUid: string | undefined): string => `snapshot-${snapshotUid}`
