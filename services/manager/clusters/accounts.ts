import { hash } from 'node:crypto'
import { dump } from 'js-yaml'
import type { Kubeconfig } from '../../client/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { found } from '../../engine/refusal.ts'
import { accounts, clusterAccounts, type DeploymentRecord, type TenantRole } from '../../store/index.ts'
import { kubernetesOf } from './kubernetes.ts'

// A user reaches a cluster as a ServiceAccount of their own. Unlike a certificate, its tokens can be ended: they stop
// working when it is deleted.

const NAMESPACE = 'kube-system'
const ACCOUNTS = `/api/v1/namespaces/${NAMESPACE}/serviceaccounts`
const RBAC = 'rbac.authorization.k8s.io'
const BINDINGS = `/apis/${RBAC}/v1/clusterrolebindings`
const CLUSTER_ROLES: Record<TenantRole, string> = { admin: 'cluster-admin', user: 'edit', viewer: 'view' }
/** Kubernetes issues no token for less. */
const SHORTEST_SECONDS = 600

/** The account that a user is due. Its name changes with their role, and when a new user takes their name. */
async function dueTo(
  { store }: Engine,
  { tenant }: DeploymentRecord,
  username: string,
): Promise<{ name: string; role: string } | undefined> {
  const user = await accounts.findUser(store.sql, username)
  const role = user && (await accounts.rolesOf(store.sql, user)).get(tenant)
  if (!role) return undefined
  const readable = username
    .toLowerCase()
    .replaceAll(/[^a-z\d]/g, '-')
    .slice(0, 32)
  const name = `slipway-user-${readable}-${hash('sha256', `${username} ${user.createdAt} ${role}`).slice(0, 12)}`
  return { name, role: CLUSTER_ROLES[role] }
}

export async function issueKubeconfig(
  engine: Engine,
  deployment: DeploymentRecord,
  username: string,
  lifeMs: number,
): Promise<Kubeconfig> {
  const kubernetes = await kubernetesOf(engine, deployment)
  const { name, role } = found(await dueTo(engine, deployment, username), 'User', username)
  // Recorded first, so that no account can exist that would not be revoked.
  await engine.store.transaction((tx) => clusterAccounts.insert(tx, { deployment: deployment.uid, name, username }))

  const metadata = {
    name,
    labels: { 'app.kubernetes.io/managed-by': 'slipway' },
    annotations: { 'slipway.io/user': username },
  }
  const binding = {
    metadata,
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', namespace: NAMESPACE, name }],
  }
  await kubernetes.call('POST', ACCOUNTS, { body: { metadata }, tolerated: [409] })
  await kubernetes.call('POST', BINDINGS, { body: binding, tolerated: [409] })
  const { status } = await kubernetes.call<{ status: { token: string; expirationTimestamp: string } }>(
    'POST',
    `${ACCOUNTS}/${name}/token`,
    { body: { spec: { expirationSeconds: Math.max(SHORTEST_SECONDS, Math.round(lifeMs / 1000)) } } },
  )

  const context = `${username}@${deployment.id}`
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: deployment.id, cluster: kubernetes.address }],
    users: [{ name: context, user: { token: status.token } }],
    contexts: [{ name: context, context: { cluster: deployment.id, user: context } }],
    'current-context': context,
  }
  return {
    kubeconfig: dump(config, { lineWidth: -1 }),
    role,
    expires_at: new Date(status.expirationTimestamp).toISOString(),
  }
}

/** Deletes the accounts that are no longer due to their users. */
export async function revokeLapsed(engine: Engine, deployment: DeploymentRecord): Promise<void> {
  for (const account of await clusterAccounts.ofDeployment(engine.store.sql, deployment.uid)) {
    if ((await dueTo(engine, deployment, account.username))?.name === account.name) continue
    const kubernetes = await kubernetesOf(engine, deployment)
    await kubernetes.call('DELETE', `${BINDINGS}/${account.name}`, { tolerated: [404] })
    await kubernetes.call('DELETE', `${ACCOUNTS}/${account.name}`, { tolerated: [404] })
    await engine.store.transaction((tx) => clusterAccounts.remove(tx, account))
    engine.log.info({ deployment: deployment.id, user: account.username }, "Revoked a user's access to the cluster")
  }
}
