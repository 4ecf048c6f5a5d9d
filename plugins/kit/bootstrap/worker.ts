import type { ClusterSpec, DeploymentContext, Machine, Offering } from '../../sdk/index.ts'
import type { Shell } from '../ssh.ts'
import { ClusterApi } from './cluster-api.ts'
import { blobParcel, deliver } from './deliver.ts'
import { imageParcels } from './images.ts'
import { withJoinToken } from './join-token.ts'
import { agentParcels, type BuildContext, lockBinaries, lockGuest, lockScripts } from './locked.ts'
import { joinOverlay, OVERLAY_MTU } from './overlay.ts'

type Worker = {
  name: string
  cloud: string
  /** Its ledger key. */
  network: string
  machine: Machine
  offering: Offering
  hasIdentity: boolean
}

/** A cluster, as one worker reaches it. */
export type Destination = { spec: ClusterSpec; endpoint: string; dnsAddress: string }

export async function enterOverlay(
  shell: Shell,
  { machine, network }: Pick<Worker, 'machine' | 'network'>,
  { spec, endpoint }: Destination,
  context: DeploymentContext,
): Promise<void> {
  const { overlay, podCidr = '' } = spec
  if (overlay) await joinOverlay(shell, { machine, network, podCidr, endpoint, isControlPlane: false }, context)
}

/** Makes the machine a node of the cluster, unless it is one. It is given nothing but a token that is good for this. */
export async function joinCluster(
  shell: Shell,
  worker: Worker,
  destination: Destination,
  context: BuildContext,
): Promise<void> {
  const { name, cloud, machine, offering, hasIdentity } = worker
  const { spec, endpoint, dnsAddress } = destination
  // Its public address may have changed.
  if (await shell.script('[ ! -e /etc/kubernetes/joined ] || echo yes'))
    return enterOverlay(shell, worker, destination, context)
  const { guest } = context.iaas
  const scripts = await lockScripts(context)
  const guestDigest = await lockGuest(cloud, context)
  const images = await imageParcels(context)
  await deliver(shell, [
    ...(await lockBinaries('worker', spec, offering.architecture, context)),
    ...(await agentParcels(spec, offering.architecture, context)),
    ...(guestDigest ? [blobParcel('guest.mjs', guestDigest, context)] : []),
    ...images,
  ])
  await enterOverlay(shell, worker, destination, context)

  await ClusterApi.use(context, (api) =>
    withJoinToken(api, `Lets ${name} join.`, (token) =>
      shell.script(scripts['common.sh'] + scripts['worker.sh'], {
        NODE_NAME: name,
        ADDRESS: machine.privateAddress,
        ZONE: machine.zone,
        ENDPOINT: endpoint,
        CA_CERTIFICATE: api.certificateAuthority,
        JOIN_TOKEN: token,
        POD_CIDR: spec.podCidr ?? '',
        POD_MTU: spec.overlay ? OVERLAY_MTU : 0,
        DNS_DOMAIN: spec.dnsDomain,
        DNS_ADDRESS: dnsAddress,
        CPU_MILLIS: offering.allocatable.cpuMillis,
        MEMORY_BYTES: offering.allocatable.memoryBytes,
        MAX_PODS: offering.allocatable.pods,
        MAX_VOLUMES: offering.maxVolumes,
        IMAGES: images.map((image) => image.name).join(' '),
        REGISTRY_MIRRORS: Object.entries(spec.registryMirrors ?? {})
          .map((words) => words.flat().join(' '))
          .join('\n'),
        GUEST_SETTINGS: JSON.stringify(guest?.settings ?? {}),
        OWN_REGISTRIES: guest && hasIdentity ? JSON.stringify(guest.registries) : '',
        WATCHES_SPOT: String(Boolean(guest && offering.spot)),
      }),
    ),
  )
}
