import { z } from 'zod'
import {
  ClusterApi,
  type Destination,
  enterOverlay,
  type Manifest,
  onMachine,
  reconnect,
} from '../../kit/bootstrap/index.ts'
import type { DriverContext, Iaas, Resource } from '../../sdk/index.ts'
import { isOfKind, type Made } from '../resources.ts'
import { DRIVER } from './retention.ts'

// A restored cluster knows nothing of what came after its snapshot. None of that is deleted, and all of it is told.

type Aftermath = DriverContext<'cluster'> & { destinationFor(network: string): Promise<Destination> }

const NODE = { apiVersion: 'v1', kind: 'Node' }
const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' }
const ATTACHMENT = { apiVersion: 'storage.k8s.io/v1', kind: 'VolumeAttachment' }
const SERVICE = { apiVersion: 'v1', kind: 'Service' }

const STAYS = 'cluster-autoscaler.kubernetes.io/scale-down-disabled'
const UNINITIALIZED = { key: 'node.cloudprovider.kubernetes.io/uninitialized', value: 'true', effect: 'NoSchedule' }
const NODES_AT_ONCE = 20

const Disk = z.object({ csi: z.object({ driver: z.literal(DRIVER), volumeHandle: z.string() }) })

const uidsOf = (objects: Manifest[]): Set<unknown> => new Set(objects.map(({ metadata }) => metadata.uid))

const userOf = ({ subject }: Resource): string => `${subject?.kind} ${subject?.namespace}/${subject?.name}`

function reportUnknown(
  rows: Resource[],
  known: { volumes: Manifest[]; services: Manifest[] },
  { host }: Aftermath,
): void {
  const handles = new Set(known.volumes.map(({ spec }) => Disk.safeParse(spec).data?.csi.volumeHandle))
  for (const disk of rows.filter(isOfKind('volume'))) {
    if (!disk.state || disk.spec.provisional || [disk.key, disk.state.id, disk.state.key].some((id) => handles.has(id)))
      continue
    host.progress(
      `The cluster does not know the disk of ${userOf(disk)}. It is kept: a PersistentVolume with the volumeHandle ${disk.key} uses it again.`,
    )
  }
  const services = uidsOf(known.services)
  for (const balancer of rows.filter(isOfKind('load_balancer'))) {
    if (!services.has(balancer.subject?.uid))
      host.progress(`The cluster does not know ${userOf(balancer)}, so its load balancer goes.`)
  }
}

/** With no Node, its machine would be released within a minute. */
async function holdPlace({ name }: Resource, api: ClusterApi, { host }: Aftermath): Promise<void> {
  await api.create('/api/v1/nodes', {
    metadata: { name, annotations: { [STAYS]: 'true' } },
    spec: { taints: [UNINITIALIZED] },
  })
  host.progress(
    `The cluster did not know the machine ${name}. It joins again, and stays until you run: kubectl annotate node ${name} ${STAYS}-`,
  )
}

type Visit = { machine: Made<'machine'>; isForgotten: boolean; strayDevices: string[] }

async function visit({ machine, ...findings }: Visit, context: Aftermath): Promise<void> {
  try {
    const network = (await context.resource(machine.parent ?? '')).parent ?? ''
    const destination = await context.destinationFor(network)
    const iaas: Iaas = await context.cloudOf(machine.key)
    await onMachine(machine.state, { ...context, iaas }, async (shell) => {
      await reconnect(shell, { endpoint: destination.endpoint, ...findings })
      await enterOverlay(shell, { machine: machine.state, network }, destination, context)
    })
  } catch (error) {
    context.signal.throwIfAborted()
    context.host.progress(
      `The node ${machine.name} was not reconnected. Restart its machine, or delete its Node: ${(error as Error).message}`,
    )
  }
}

/** Runs before a provider sees the cluster again. */
export async function settleAftermath(context: Aftermath): Promise<void> {
  const rows = (await context.resources()).filter(({ owner }) => owner === 'provider')
  const machines = rows.filter(isOfKind('machine')).filter((row): row is Made<'machine'> => row.phase === 'ready')
  const visits = await ClusterApi.use(context, async (api) => {
    reportUnknown(rows, { volumes: await api.list(VOLUME), services: await api.list(SERVICE) }, context)
    const nodes = new Set((await api.list(NODE)).map(({ metadata }) => metadata.name))
    const attached = uidsOf(await api.list(ATTACHMENT))
    const strays = rows.filter(isOfKind('attachment')).filter(({ subject }) => !attached.has(subject?.uid))
    for (const machine of machines) if (!nodes.has(machine.name)) await holdPlace(machine, api, context)
    return machines.map((machine) => ({
      machine,
      isForgotten: !nodes.has(machine.name),
      strayDevices: strays.flatMap(({ spec, state }) => (spec.machine === machine.key && state ? [state.device] : [])),
    }))
  })
  while (visits.length > 0) await Promise.all(visits.splice(0, NODES_AT_ONCE).map((one) => visit(one, context)))
}
