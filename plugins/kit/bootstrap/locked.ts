import { readdir, readFile } from 'node:fs/promises'
import { json } from 'node:stream/consumers'
import type { Architecture, DeploymentContext, Host } from '../../sdk/index.ts'
import { type Artifact, type BinaryName, DEFAULT_VERSIONS, obtain } from '../toolchain/index.ts'

// What a cluster's machines are built from. All of it is locked on first use, so that a later release of Slipway builds
// a new node exactly as the first was built. That release must therefore go on setting every variable that a script reads.

export type BuildContext = DeploymentContext & { readonly host: Host }

export type Role = keyof typeof BINARIES

export type Scripts = Record<'common.sh' | 'control-plane.sh' | 'reset.sh' | 'worker.sh' | 'cluster.yaml', string>

const KUBERNETES_BINARIES = [
  'kubeadm',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-scheduler',
  'kubelet',
  'kube-proxy',
]

export const BINARIES = {
  controlPlane: ['kubeadm', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd', 'coredns'],
  worker: ['kubelet', 'kube-proxy', 'node'],
} satisfies Record<string, BinaryName[]>

const SCRIPTS_FOLDER = new URL('scripts/', import.meta.url)
const AGENT_BUNDLE = new URL('../../../services/agent/agent.cjs', import.meta.url)

export function lockKubernetesVersion(asked: string | undefined, { lock }: DeploymentContext): Promise<string> {
  return asked ? Promise.resolve(asked) : lock.pin('version/kubernetes', async () => DEFAULT_VERSIONS.kubelet)
}

export async function lockBinaries(
  role: Role,
  { kubernetesVersion, architecture }: { kubernetesVersion: string; architecture: Architecture },
  { lock, host, signal }: BuildContext,
): Promise<Artifact[]> {
  const artifacts: Artifact[] = []
  for (const name of BINARIES[role]) {
    const version = KUBERNETES_BINARIES.includes(name)
      ? kubernetesVersion
      : await lock.pin(`version/${name}`, async () => DEFAULT_VERSIONS[name])
    const entry = `binary/${name}/${version}/${architecture}`
    artifacts.push(await lock.pin(entry, () => obtain({ name, version, architecture }, host, signal)))
  }
  return artifacts
}

/** The digest of the agent's bundle. */
export function lockAgent({ lock, blobs }: DeploymentContext): Promise<string> {
  return lock.pin('agent', async () => blobs.put(await readFile(AGENT_BUNDLE, 'utf8')))
}

export async function lockScripts({ lock, blobs }: DeploymentContext): Promise<Scripts> {
  const digest = await lock.pin('bootstrap', async () => {
    const read = async (name: string): Promise<string[]> => [
      name,
      await readFile(new URL(name, SCRIPTS_FOLDER), 'utf8'),
    ]
    const files = await Promise.all((await readdir(SCRIPTS_FOLDER)).sort().map(read))
    return blobs.put(JSON.stringify(Object.fromEntries(files)))
  })
  return (await json(blobs.read(digest))) as Scripts
}
