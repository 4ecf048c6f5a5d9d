import type { Architecture, ClusterSpec, KeptValues, Machine } from '../../sdk/index.ts'
import { changeKept } from '../kept.ts'
import type { Shell } from '../ssh.ts'
import { onMachine } from './access.ts'
import { ADMIN_KUBECONFIG, ClusterApi, PROVIDER_KUBECONFIG, parseManifests } from './cluster-api.ts'
import { binaryParcel, deliver } from './deliver.ts'
import { type BuildContext, lockBinaries, lockScripts } from './locked.ts'

/** A cluster, and the machine that its control plane runs on. */
export type ControlPlane = { key: string; spec: ClusterSpec; machine: Machine }

export const endpointAt = (address: string): string => `https://${address}:6443`

/** The tenth address of the Services' range, by convention. */
export function dnsAddressOf({ serviceCidr }: ClusterSpec): string {
  return serviceCidr.replace(/(\d+)\/\d+$/, (_range, last: string) => String(Number(last) + 10))
}

/** Starts the control plane unless it stands already, applies `manifests`, and returns its endpoint. */
export async function buildControlPlane(
  plane: ControlPlane & { architecture: Architecture },
  manifests: string[],
  context: BuildContext,
): Promise<string> {
  const { key, spec, machine, architecture } = plane
  const scripts = await lockScripts(context)
  const binaries = await lockBinaries('controlPlane', { ...spec, architecture }, context)
  const endpoint = endpointAt(machine.publicAddress ?? machine.privateAddress)
  const variables = {
    CLUSTER: key,
    KUBERNETES_VERSION: spec.kubernetesVersion,
    ADDRESS: machine.privateAddress,
    PUBLIC_ADDRESS: machine.publicAddress ?? machine.privateAddress,
    POD_CIDR: spec.podCidr,
    SERVICE_CIDR: spec.serviceCidr,
    DNS_DOMAIN: spec.dnsDomain,
    DNS_ADDRESS: dnsAddressOf(spec),
  }

  await onMachine(machine, context, async (shell) => {
    await deliver(
      shell,
      binaries.map((binary) => binaryParcel(binary, context)),
    )
    context.host.progress(`Starting Kubernetes ${spec.kubernetesVersion}`)
    await shell.script(scripts['common.sh'] + scripts['control-plane.sh'], variables)
    for (const [name, file] of Object.entries({ [ADMIN_KUBECONFIG]: 'admin', [PROVIDER_KUBECONFIG]: 'provider' })) {
      const kubeconfig = await shell.script(`cat /etc/kubernetes/${file}.conf`)
      await changeKept(context.kept, name, () => kubeconfig.replace(endpointAt(machine.privateAddress), endpoint))
    }
  })

  const own = scripts['cluster.yaml']
    .replaceAll('$DNS_ADDRESS', variables.DNS_ADDRESS)
    .replaceAll('$ADDRESS', variables.ADDRESS)
  await ClusterApi.use(context, (api) =>
    Promise.all([own, ...manifests].flatMap(parseManifests).map((manifest) => api.apply(manifest))),
  )
  return endpoint
}

/** Whether the machine's disk holds this cluster. */
export async function holdsCluster(shell: Shell, key: string): Promise<boolean> {
  return (await shell.script('[ ! -e /etc/kubernetes/cluster ] || cat /etc/kubernetes/cluster')).trim() === key
}

/** Stops the control plane, and erases its data and keys. */
export async function resetControlPlane({ key, machine }: ControlPlane, context: BuildContext): Promise<void> {
  const scripts = await lockScripts(context)
  await onMachine(machine, context, async (shell) => {
    if (await holdsCluster(shell, key)) await shell.script(scripts['common.sh'] + scripts['reset.sh'])
  })
}

export async function forgetCluster(kept: KeptValues): Promise<void> {
  await kept.delete(ADMIN_KUBECONFIG)
  await kept.delete(PROVIDER_KUBECONFIG)
}
