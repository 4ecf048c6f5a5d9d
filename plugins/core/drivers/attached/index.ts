import {
  ADMIN_KUBECONFIG,
  ClusterApi,
  type Manifest,
  openOverlay,
  PROVIDER_KUBECONFIG,
  parseManifests,
  withToken,
} from '../../../kit/bootstrap/index.ts'
import { insist } from '../../../kit/insist.ts'
import { changeKept } from '../../../kit/kept.ts'
import { poll } from '../../../kit/poll.ts'
import {
  type AttachedClusterSpec,
  type DeploymentContext,
  type DriverContext,
  PluginError,
} from '../../../sdk/index.ts'
import { readManifests } from '../manifests.ts'
import { releaseObjects } from './release.ts'

const CLUSTER_KEY = 'slipway.io/cluster'
const ANSWER_WITHIN_MS = 30_000
const FORCE = 'kubectl -n kube-system delete serviceaccount,lease,clusterrole slipway-provider'
const RBAC = 'rbac.authorization.k8s.io'

const inSystem = (apiVersion: string, kind: string, name: string): Manifest => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'kube-system' },
})

/** Made first and removed last, with the ledger key of the cluster that all the rest belongs to. */
const ACCOUNT = inSystem('v1', 'ServiceAccount', 'slipway-provider')
const TOKEN = inSystem('v1', 'Secret', 'slipway-provider-token')
const LEASE = inSystem('coordination.k8s.io/v1', 'Lease', 'slipway-provider')
const ROLE = { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name: 'slipway-provider' } }
const OVERLAY = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'slipway-overlay' } }

/** Slipway's kube-proxy runs with its node's own credential. */
const PROXIER = {
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRoleBinding',
  metadata: { name: 'slipway-node-proxier' },
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'system:node-proxier' },
  subjects: [{ apiGroup: RBAC, kind: 'Group', name: 'system:nodes' }],
}

async function ownManifests(): Promise<Manifest[]> {
  return [await readManifests('provider'), await readManifests('attached')].flatMap(parseManifests)
}

async function holderOf(api: ClusterApi): Promise<string | undefined> {
  return Object((await api.find(ACCOUNT))?.metadata.annotations)[CLUSTER_KEY]
}

/** Two providers would each take the other's nodes and disks for abandoned. */
export async function refuseTaken(api: ClusterApi, key: string | undefined): Promise<void> {
  const holder = await holderOf(api)
  if (holder ? holder === key : !(await api.find(ROLE))) return
  throw new PluginError(
    'invalid',
    `The cluster at ${api.server} belongs to another deployment. Uninstall that first. If it is no more, run: ${FORCE}`,
  )
}

export function isAttached(key: string, context: DeploymentContext): Promise<boolean> {
  return ClusterApi.use(context, async (api) => (await holderOf(api)) === key)
}

export function attach(
  key: string,
  spec: AttachedClusterSpec,
  context: DeploymentContext,
): Promise<{ endpoint: string }> {
  const { kept, signal } = context
  return ClusterApi.use(context, async (api) => {
    await refuseTaken(api, key)
    // Of two that come at once, Kubernetes lets only one create it.
    const metadata = { ...ACCOUNT.metadata, annotations: { [CLUSTER_KEY]: key } }
    if (!(await holderOf(api))) await api.create('/api/v1/namespaces/kube-system/serviceaccounts', { metadata })
    await Promise.all([...(await ownManifests()), ...(spec.podCidr ? [PROXIER] : [])].map((one) => api.apply(one)))
    if (spec.overlay) await openOverlay([], context)

    const awaited = "the provider's token, which kube-controller-manager issues,"
    const token = await poll<string>(awaited, { everyMs: 100, withinMs: ANSWER_WITHIN_MS, signal }, async () => {
      return Object((await api.find(TOKEN))?.data).token
    })
    const administrator = (await kept.get<string>(ADMIN_KUBECONFIG))?.value ?? ''
    await changeKept(kept, PROVIDER_KUBECONFIG, () => withToken(administrator, atob(token)))
    return { endpoint: api.server }
  })
}

/** Leaves the cluster as it was, but for the volumes that it has gained. It may be gone, so it is given only a while. */
export async function detach(key: string, context: DriverContext): Promise<void> {
  const { host, kept, signal } = context
  const patience = { everyMs: 2000, withinMs: ANSWER_WITHIN_MS, signal }
  await insist(patience, () => ClusterApi.use(context, (api) => clear(api, key))).catch((error: Error) => {
    signal.throwIfAborted()
    host.progress(`The cluster still has Slipway's Nodes and accounts, since it has failed: ${error.message}`)
  })
  await kept.delete(PROVIDER_KUBECONFIG)
}

async function clear(api: ClusterApi, key: string): Promise<void> {
  if ((await holderOf(api)) !== key) return
  // The provider's rights go first, so that one which runs elsewhere puts nothing back.
  await Promise.all([...(await ownManifests()), PROXIER, OVERLAY].map((manifest) => api.delete(manifest)))
  await releaseObjects(api)
  for (const manifest of [LEASE, ACCOUNT]) await api.delete(manifest)
}
