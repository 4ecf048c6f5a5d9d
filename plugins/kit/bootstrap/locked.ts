import { createReadStream } from 'node:fs'
import { readdir, readFile } from 'node:fs/promises'
import { json } from 'node:stream/consumers'
import {
  type Architecture,
  type Blobs,
  type ClusterSpec,
  type DeploymentContext,
  type Host,
  type Iaas,
  PluginError,
} from '../../sdk/index.ts'
import { areNeighbours, compareVersions, FIRST_VERSION, VERSION } from '../../sdk/release.ts'
import { type BinaryName, DEFAULT_VERSIONS, makersFirst, obtain, releaseOf, restore } from '../toolchain/index.ts'
import { blobParcel, type Parcel } from './deliver.ts'

// What a cluster's machines are built from. All of it is locked on first use, so that a later release of Slipway builds
// a new node exactly as the first was built. That release must therefore go on setting every variable that a script reads.

export type BuildContext = DeploymentContext & {
  readonly host: Host
  readonly iaas: Pick<Iaas, 'hostBound' | 'guest' | 'loginTo'>
}

type Role = keyof typeof BINARIES

export type Scripts = Record<
  'common.sh' | 'control-plane.sh' | 'overlay.sh' | 'reset.sh' | 'worker.sh' | 'cluster.yaml' | 'overlay.yaml',
  string
>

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
  replica: ['etcdctl'],
  worker: ['kubelet', 'kube-proxy'],
  agent: ['node'],
} satisfies Record<string, BinaryName[]>

const SCRIPTS_FOLDER = new URL('scripts/', import.meta.url)
const AGENT_BUNDLE = new URL('../../../services/agent/agent.cjs', import.meta.url)

/** The names of the lock's entries. */
export const ENTRIES = {
  agent: 'agent',
  /** The release of Slipway that the agent came with. */
  agentRelease: 'agent-release',
  bootstrap: 'bootstrap',
  guest: (cloud: string): string => `guest/${cloud}`,
  version: (binary: string): string => `version/${binary}`,
}

export async function lockKubernetesVersion(asked: string | undefined, { lock }: DeploymentContext): Promise<string> {
  if (asked) await lock.record(ENTRIES.version('kubernetes'), asked)
  return asked ?? lock.pin(ENTRIES.version('kubernetes'), async () => DEFAULT_VERSIONS.kubelet)
}

export const putAgent = async (blobs: Pick<Blobs, 'put'>): Promise<string> =>
  blobs.put(await readFile(AGENT_BUNDLE, 'utf8'))

export const putGuest = async ({ file }: NonNullable<Iaas['guest']>, blobs: Pick<Blobs, 'put'>): Promise<string> =>
  blobs.put(await readFile(file, 'utf8'))

export async function releasedScripts(): Promise<Scripts> {
  const read = async (name: string): Promise<string[]> => [name, await readFile(new URL(name, SCRIPTS_FOLDER), 'utf8')]
  return Object.fromEntries(await Promise.all((await readdir(SCRIPTS_FOLDER)).sort().map(read)))
}

export const putScripts = async (blobs: Pick<Blobs, 'put'>): Promise<string> =>
  blobs.put(JSON.stringify(await releasedScripts()))

export async function refuseDistantAgent(deployment: string, { lock }: DeploymentContext): Promise<void> {
  const release = (await lock.get<string>(ENTRIES.agentRelease)) ?? FIRST_VERSION
  if (areNeighbours(release, VERSION)) return
  const remedy =
    compareVersions(release, VERSION) < 0
      ? `Run \`slipway clusters upgrade ${deployment}\`.`
      : `Run Slipway ${release}.`
  throw new PluginError(
    'invalid',
    `The cluster's agent is of Slipway ${release}, and this is ${VERSION}. They work together across one release only. ${remedy}`,
  )
}

export async function lockBinaries(
  role: Role,
  { kubernetesVersion, binaryMirror }: ClusterSpec,
  architecture: Architecture,
  { lock, host, iaas, signal }: BuildContext,
): Promise<Parcel[]> {
  const sources = iaas.hostBound && !binaryMirror ? undefined : makersFirst(binaryMirror)
  const parcels: Parcel[] = []
  for (const name of BINARIES[role]) {
    const version = KUBERNETES_BINARIES.includes(name)
      ? kubernetesVersion
      : await lock.pin(ENTRIES.version(name), async () => DEFAULT_VERSIONS[name])
    const entry = `binary/${name}/${version}/${architecture}`
    const artifact = await lock.pin(entry, () => obtain({ name, version, architecture }, host, signal, sources))
    parcels.push({
      ...artifact,
      release: releaseOf(artifact, binaryMirror),
      open: async () => createReadStream(await restore(artifact, host, signal, sources)),
    })
  }
  return parcels
}

/** The agent's bundle, and the Node that runs it. */
export async function agentParcels(
  spec: ClusterSpec,
  architecture: Architecture,
  context: BuildContext,
): Promise<Parcel[]> {
  const { lock, blobs } = context
  const bundle = await lock.pin(ENTRIES.agent, async () => {
    await lock.pin(ENTRIES.agentRelease, async () => VERSION)
    return putAgent(blobs)
  })
  return [...(await lockBinaries('agent', spec, architecture, context)), blobParcel('agent.cjs', bundle, context)]
}

/** The digest of the cloud's own part of the agent, if it has one. */
export async function lockGuest(
  cloud: string,
  { lock, blobs, iaas: { guest } }: BuildContext,
): Promise<string | undefined> {
  return guest && lock.pin(ENTRIES.guest(cloud), () => putGuest(guest, blobs))
}

export async function lockScripts({ lock, blobs }: DeploymentContext): Promise<Scripts> {
  const digest = await lock.pin(ENTRIES.bootstrap, () => putScripts(blobs))
  return (await json(blobs.read(digest))) as Scripts
}

/** A script from before a property would pass it over in silence. `needed` has, by variable, the property that sets it. */
export function refuseUnread(script: string, needed: Record<string, string | false | undefined>): void {
  for (const [variable, property] of Object.entries(needed)) {
    if (!property || new RegExp(`\\b${variable}\\b`).test(script)) continue
    throw new PluginError(
      'invalid',
      `The bootstrap that this deployment locked knows nothing of ${property}. Leave that out, or install a new cluster.`,
    )
  }
}
