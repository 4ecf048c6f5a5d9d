import type { V1Node, V1PersistentVolume, V1Service } from '@kubernetes/client-node'
import type {
  Address,
  Listener,
  LoadBalancer,
  Machine,
  Resource,
  ResourceRequest,
  Snapshot,
  Volume,
} from '../../../plugins/sdk/index.ts'
import {
  ADDRESS_ANNOTATION,
  addressName,
  balancerName,
  INTERNAL_ANNOTATION,
  SOURCE_RANGES_ANNOTATION,
  snapshotName,
} from '../../client/cluster-names.ts'
import type { Foundling } from '../../engine/ledger/foundlings.ts'

// A cloud tells only the key of what was made since a snapshot. The cluster tells what it is for.

type SnapshotContent = {
  spec: {
    deletionPolicy: string
    source: { volumeHandle?: string }
    volumeSnapshotRef: { namespace: string; name: string; uid: string }
  }
  status?: { snapshotHandle?: string }
}

export type Objects = {
  nodes: V1Node[]
  volumes: V1PersistentVolume[]
  services: V1Service[]
  contents: SnapshotContent[]
}

/** `rows` has what has been recognised so far. */
type Clues = Objects & { network: string; rows: Resource[] }

function machine({ providerId, type, zone }: Machine, { nodes, rows }: Clues): ResourceRequest | undefined {
  const { name, labels = {} } = nodes.find(({ spec }) => spec?.providerID === providerId)?.metadata ?? {}
  const pool = rows.find((row) => row.kind === 'pool' && row.name === labels['slipway.io/pool'])
  const spec = { type, zone, ...(labels['slipway.io/capacity-type'] === 'spot' && { spot: true }) }
  return name && pool ? { kind: 'machine', name, parent: pool.key, spec } : undefined
}

function volume({ key, zone, sizeBytes }: Volume, { volumes, network }: Clues): ResourceRequest | undefined {
  const { metadata, spec } = volumes.find((one) => one.spec?.csi?.volumeHandle === key) ?? {}
  const { namespace, name, uid } = spec?.claimRef ?? {}
  const subject = namespace && name && uid ? { subject: { kind: 'PersistentVolumeClaim', namespace, name, uid } } : {}
  const retain = spec?.persistentVolumeReclaimPolicy !== 'Delete'
  return metadata?.name
    ? { kind: 'volume', name: metadata.name, parent: network, spec: { zone, sizeBytes, retain }, ...subject }
    : undefined
}

function snapshot({ key }: Snapshot, { contents, network }: Clues): ResourceRequest | undefined {
  const content = contents.find(({ status }) => status?.snapshotHandle === key)?.spec
  if (!content) return undefined
  const { namespace, name, uid } = content.volumeSnapshotRef
  const spec = { source: content.source.volumeHandle ?? key, retain: content.deletionPolicy !== 'Delete' }
  return {
    kind: 'snapshot',
    name: snapshotName(uid),
    parent: network,
    spec,
    subject: { kind: 'VolumeSnapshot', namespace, name, uid },
  }
}

const serviceAt = (address: string, { services }: Clues): V1Service | undefined =>
  services.find(({ status }) => status?.loadBalancer?.ingress?.some(({ ip, hostname }) => (ip ?? hostname) === address))

const isInternal = ({ metadata }: V1Service): boolean =>
  metadata?.annotations?.[INTERNAL_ANNOTATION]?.toLowerCase() === 'true'

function address(state: Address, clues: Clues): ResourceRequest | undefined {
  const service = serviceAt(state.address, clues)
  const { namespace = '', annotations } = service?.metadata ?? {}
  const name = annotations?.[ADDRESS_ANNOTATION]?.toLowerCase()
  if (!service || !name) return undefined
  const subject = { kind: 'Address', namespace, name, uid: addressName(namespace, name) }
  return { kind: 'address', name: subject.uid, parent: clues.network, spec: { internal: isInternal(service) }, subject }
}

function frontendOf({ spec = {}, metadata }: V1Service): { listeners: Listener[]; sourceRanges: string[] } {
  const annotated = metadata?.annotations?.[SOURCE_RANGES_ANNOTATION]?.match(/[^\s,]+/g)
  return {
    listeners: (spec.ports ?? []).map(({ protocol, port, nodePort = port }) => ({
      protocol: protocol === 'UDP' ? 'UDP' : 'TCP',
      port,
      targetPort: nodePort,
    })),
    sourceRanges: spec.loadBalancerSourceRanges?.length ? spec.loadBalancerSourceRanges : (annotated ?? []),
  }
}

/** Its spec need only keep its address, and who may reach it. The provider then asks for the whole of it. */
function balancer(state: LoadBalancer, clues: Clues): ResourceRequest | undefined {
  const service = serviceAt(state.address, clues)
  const { namespace = '', name = '', uid } = service?.metadata ?? {}
  if (!service || !uid) return undefined
  const reservation = clues.rows.find((row) => row.kind === 'address' && row.state?.address === state.address)?.key
  const spec = {
    ...frontendOf(service),
    members: [],
    sticky: false,
    ...(isInternal(service) && { internal: true }),
    ...(reservation && { reservation }),
  }
  return {
    kind: 'load_balancer',
    name: balancerName(uid),
    parent: clues.network,
    spec,
    subject: { kind: 'Service', namespace, name, uid },
  }
}

/** In an order in which each comes after what it refers to. */
export const RECOGNISED = ['machine', 'volume', 'snapshot', 'address', 'load_balancer'] as const

/** The request that it was made by. Undefined when no object of the cluster names it. */
export function recognise(
  { kind, state, network }: Foundling,
  objects: Objects,
  rows: Resource[],
): ResourceRequest | undefined {
  const clues = { ...objects, network, rows }
  if (kind === 'machine') return machine(state as Machine, clues)
  if (kind === 'volume') return volume(state as Volume, clues)
  if (kind === 'snapshot') return snapshot(state as Snapshot, clues)
  if (kind === 'address') return address(state as Address, clues)
  return kind === 'load_balancer' ? balancer(state as LoadBalancer, clues) : undefined
}
