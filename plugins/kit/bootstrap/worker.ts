import { randomBytes } from 'node:crypto'
import type { Machine, Offering } from '../../sdk/index.ts'
import type { Shell } from '../ssh.ts'
import { ClusterApi, type Manifest } from './cluster-api.ts'
import { type ControlPlane, dnsAddressOf, endpointAt } from './control-plane.ts'
import { binaryParcel, blobParcel, deliver } from './deliver.ts'
import { imageParcels } from './images.ts'
import { type BuildContext, lockAgent, lockBinaries, lockScripts } from './locked.ts'

export type Worker = { name: string; machine: Machine; offering: Offering }

const TOKEN_LIFETIME_MS = 10 * 60_000

/** Makes the machine a node of the cluster, unless it is one. It is given nothing but a token that is good for this. */
export async function joinCluster(
  shell: Shell,
  worker: Worker,
  plane: ControlPlane,
  context: BuildContext,
): Promise<void> {
  if (await shell.script('[ ! -e /etc/kubernetes/joined ] || echo yes')) return
  const { name, machine, offering } = worker
  const scripts = await lockScripts(context)
  const binaries = await lockBinaries('worker', { ...plane.spec, architecture: offering.architecture }, context)
  const images = await imageParcels(context)
  await deliver(shell, [
    ...binaries.map((binary) => binaryParcel(binary, context)),
    blobParcel('agent.cjs', await lockAgent(context), context),
    ...images,
  ])

  await ClusterApi.use(context, async (api) => {
    const { token, secret } = newJoinToken(name)
    await api.apply(secret)
    try {
      await shell.script(scripts['common.sh'] + scripts['worker.sh'], {
        NODE_NAME: name,
        ADDRESS: machine.privateAddress,
        ZONE: machine.zone,
        ENDPOINT: endpointAt(plane.machine.privateAddress),
        CA_CERTIFICATE: api.certificateAuthority,
        JOIN_TOKEN: token,
        POD_CIDR: plane.spec.podCidr,
        DNS_DOMAIN: plane.spec.dnsDomain,
        DNS_ADDRESS: dnsAddressOf(plane.spec),
        CPU_MILLIS: offering.allocatable.cpuMillis,
        MEMORY_BYTES: offering.allocatable.memoryBytes,
        MAX_PODS: offering.allocatable.pods,
        MAX_VOLUMES: offering.maxVolumes,
        IMAGES: images.map((image) => image.name).join(' '),
      })
    } finally {
      // One that cannot be deleted now expires.
      await api.delete(secret).catch(() => {})
    }
  })
}

function newJoinToken(nodeName: string): { token: string; secret: Manifest } {
  const [id, password] = [randomBytes(3).toString('hex'), randomBytes(8).toString('hex')]
  const secret = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: `bootstrap-token-${id}`, namespace: 'kube-system' },
    type: 'bootstrap.kubernetes.io/token',
    stringData: {
      description: `Lets ${nodeName} join.`,
      'token-id': id,
      'token-secret': password,
      expiration: new Date(Date.now() + TOKEN_LIFETIME_MS).toISOString(),
      'usage-bootstrap-authentication': 'true',
      'auth-extra-groups': 'system:bootstrappers:kubeadm:default-node-token',
    },
  }
  return { token: `${id}.${password}`, secret }
}
