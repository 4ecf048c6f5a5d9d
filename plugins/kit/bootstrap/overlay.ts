import type { DeploymentContext, Machine, OverlayMember } from '../../sdk/index.ts'
import type { Shell } from '../ssh.ts'
import { ClusterApi, type Manifest, parseManifests } from './cluster-api.ts'
import { lockScripts } from './locked.ts'

export const OVERLAY_PORT = 51820
/** What WireGuard leaves of 1460 bytes, the smallest packet that a cloud's network carries. */
export const OVERLAY_MTU = 1380

const NAMESPACE = 'slipway-overlay'
const CONTROL_PLANE = 'slipway.io/control-plane'

/** `network` is a ledger key, and `endpoint` is where the machine reaches the API. */
type Entrant = { machine: Machine; network: string; podCidr: string; endpoint: string; isControlPlane: boolean }

const entryOf = (machine: string): Manifest => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: machine, namespace: NAMESPACE },
})

async function controlPlaneOn(api: ClusterApi): Promise<OverlayMember[]> {
  const entries = await api.list(entryOf(''), { namespace: NAMESPACE, labelSelector: `${CONTROL_PLANE}=true` })
  return entries.map(({ data }) => data as OverlayMember)
}

/** Makes room for the members' entries, and drops those of machines that the control plane has left. */
export async function openOverlay(controlPlane: string[], context: DeploymentContext): Promise<void> {
  const manifests = parseManifests((await lockScripts(context))['overlay.yaml'])
  await ClusterApi.use(context, async (api) => {
    for (const manifest of manifests) await api.apply(manifest)
    const former = (await controlPlaneOn(api)).filter(({ machine }) => !controlPlane.includes(machine))
    for (const { machine } of former) await api.delete(entryOf(machine))
  })
}

/** The machine needs the agent, and Node to run it. It starts out knowing the control plane, and learns the rest. */
export async function joinOverlay(shell: Shell, entrant: Entrant, context: DeploymentContext): Promise<void> {
  const { machine, network, podCidr, endpoint, isControlPlane } = entrant
  const scripts = await lockScripts(context)
  const functions = scripts['common.sh'] + scripts['overlay.sh']
  const member: OverlayMember = {
    machine: machine.key,
    network,
    publicKey: (await shell.script(`${functions}print_public_key`)).trim(),
    address: machine.privateAddress,
    ...(machine.publicAddress && { publicAddress: machine.publicAddress }),
  }
  await ClusterApi.use(context, async (api) => {
    const entry = entryOf(machine.key)
    const metadata = { ...entry.metadata, labels: { [CONTROL_PLANE]: String(isControlPlane) } }
    await api.apply({ ...entry, metadata, data: member })
    await shell.script(`${functions}start_overlay`, {
      MACHINE: machine.key,
      MEMBERS: JSON.stringify([...(await controlPlaneOn(api)), ...(isControlPlane ? [] : [member])]),
      POD_CIDR: podCidr,
      PORT: OVERLAY_PORT,
      POD_MTU: OVERLAY_MTU,
      ENDPOINT: endpoint,
      CA_CERTIFICATE: api.certificateAuthority,
    })
  })
}

export function routeOverOverlay(machine: string, podCidr: string, context: DeploymentContext): Promise<void> {
  return ClusterApi.use(context, (api) => api.patch(entryOf(machine), { data: { podCidr } }))
}

export function leaveOverlay(machine: string, context: DeploymentContext): Promise<void> {
  return ClusterApi.use(context, (api) => api.delete(entryOf(machine)))
}
