import { type Architecture, PluginError } from '../../sdk/index.ts'
import { AGENT_NODE } from './agent-node.ts'

export type Binary = { name: string; version: string; architecture: Architecture }

export type Artifact = Binary & { sha256: string; size: number }

/** Finds or fetches a binary, using `scratch` as it likes, and returns its path. Throws to say why it has none. */
export type Source = (binary: Binary, scratch: string, signal: AbortSignal) => Promise<string>

/** Where a binary's makers publish it. `member` is its path inside the download, if that is an archive. */
export type Release = { url: string; checksumsUrl: string; member?: string }

type Origin = {
  /** Absent when running the program is not safe outside a machine, even for this. */
  versionArgs?: string[]
  /** Absent when conda-forge's build needs conda-forge's libraries. */
  condaPackage?: string
  release(binary: Binary): Release
}

const KUBERNETES = '1.34.3'
const ETCD = '3.4.16'

export const DEFAULT_VERSIONS = {
  'kube-apiserver': KUBERNETES,
  'kube-controller-manager': KUBERNETES,
  'kube-scheduler': KUBERNETES,
  kubeadm: KUBERNETES,
  kubelet: KUBERNETES,
  'kube-proxy': KUBERNETES,
  kubectl: KUBERNETES,
  etcd: ETCD,
  etcdctl: ETCD,
  coredns: '1.8.4',
  node: AGENT_NODE.version,
}

export type BinaryName = keyof typeof DEFAULT_VERSIONS

const ORIGINS: Record<BinaryName, Origin> = {
  'kube-apiserver': { versionArgs: ['--version'], condaPackage: 'kubernetes-server', release: kubernetesRelease },
  'kube-controller-manager': {
    versionArgs: ['--version'],
    condaPackage: 'kubernetes-server',
    release: kubernetesRelease,
  },
  'kube-scheduler': { versionArgs: ['--version'], condaPackage: 'kubernetes-server', release: kubernetesRelease },
  kubeadm: { versionArgs: ['version', '-o', 'short'], condaPackage: 'kubernetes-node', release: kubernetesRelease },
  kubelet: { condaPackage: 'kubernetes-node', release: kubernetesRelease },
  'kube-proxy': { condaPackage: 'kubernetes-node', release: kubernetesRelease },
  kubectl: { versionArgs: ['version', '--client'], condaPackage: 'kubernetes-client', release: kubernetesRelease },
  etcd: { versionArgs: ['--version'], condaPackage: 'etcd', release: etcdRelease },
  etcdctl: { versionArgs: ['version'], condaPackage: 'etcd', release: etcdRelease },
  coredns: { versionArgs: ['-version'], condaPackage: 'coredns', release: corednsRelease },
  node: { versionArgs: ['--version'], release: nodeRelease },
}

export function originOf({ name }: Binary): Origin {
  if (isBinaryName(name)) return ORIGINS[name]
  throw new PluginError('invalid', `Unknown binary "${name}". Known: ${Object.keys(ORIGINS).join(', ')}.`)
}

/** A binary's parts go into paths, URLs and package specs. */
export function checkBinary(binary: Binary): void {
  originOf(binary)
  if (!/^\d+\.\d+\.\d+(-[a-z0-9.]+)?$/.test(binary.version)) {
    throw new PluginError('invalid', `"${binary.version}" is not a version of ${binary.name}. Write it like 1.2.3.`)
  }
  if (!['amd64', 'arm64'].includes(binary.architecture)) {
    throw new PluginError('invalid', `There are no binaries for "${binary.architecture}". Use amd64 or arm64.`)
  }
}

export function describe({ name, version, architecture }: Binary): string {
  return `${name} ${version} (${architecture})`
}

/** Undefined on a processor for which there are no binaries. */
export function hostArchitecture(): Architecture | undefined {
  if (process.arch === 'x64') return 'amd64'
  return process.arch === 'arm64' ? 'arm64' : undefined
}

function isBinaryName(name: string): name is BinaryName {
  return Object.hasOwn(ORIGINS, name)
}

function kubernetesRelease({ name, version, architecture }: Binary): Release {
  const url = `https://dl.k8s.io/release/v${version}/bin/linux/${architecture}/${name}`
  return { url, checksumsUrl: `${url}.sha256` }
}

function etcdRelease({ name, version, architecture }: Binary): Release {
  const base = `https://github.com/etcd-io/etcd/releases/download/v${version}`
  const folder = `etcd-v${version}-linux-${architecture}`
  return { url: `${base}/${folder}.tar.gz`, checksumsUrl: `${base}/SHA256SUMS`, member: `${folder}/${name}` }
}

function corednsRelease({ version, architecture }: Binary): Release {
  const url = `https://github.com/coredns/coredns/releases/download/v${version}/coredns_${version}_linux_${architecture}.tgz`
  return { url, checksumsUrl: `${url}.sha256`, member: 'coredns' }
}

function nodeRelease({ version, architecture }: Binary): Release {
  const base = `https://nodejs.org/dist/v${version}`
  const folder = `node-v${version}-linux-${architecture === 'amd64' ? 'x64' : architecture}`
  return { url: `${base}/${folder}.tar.gz`, checksumsUrl: `${base}/SHASUMS256.txt`, member: `${folder}/bin/node` }
}
