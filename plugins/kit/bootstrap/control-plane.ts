import { hash } from 'node:crypto'
import type { Architecture, BuiltClusterSpec, KeptValues, Machine, Oidc } from '../../sdk/index.ts'
import { poll } from '../poll.ts'
import { addressAt } from '../ranges.ts'
import type { Shell } from '../ssh.ts'
import { onMachine } from './access.ts'
import { ADMIN_KUBECONFIG, ClusterApi, PROVIDER_KUBECONFIG, parseManifests } from './cluster-api.ts'
import { deliver } from './deliver.ts'
import {
  agentParcels,
  type BuildContext,
  lockBinaries,
  lockScripts,
  refuseUnread,
  releasedScripts,
  type Scripts,
} from './locked.ts'
import { joinOverlay, openOverlay } from './overlay.ts'
import { fetchKubeconfigs, keepCertified, lifetimeInSeconds } from './upkeep.ts'

/** A cluster, the key of its network, and the addresses of its API. */
export type Cluster = {
  key: string
  network: string
  spec: BuiltClusterSpec
  addresses: { forUsers: string; forNodes: string }
}

export type Member = Machine & { architecture: Architecture }

/** A machine whose control plane stands, and what another needs in order to join it. */
type Seed = { address: string; authorities: string }

/** A new load balancer can take minutes to have a name that resolves, and a member that it trusts. */
const ANSWERS_WITHIN_MS = 10 * 60_000

const PACK_AUTHORITIES = `cd /etc/kubernetes
tar --create pki/{ca,front-proxy-ca,etcd/ca}.{crt,key} pki/sa.{key,pub} | base64`

/** A ledger that was restored from before an upgrade would otherwise ask for one. */
const REFUSE_DOWNGRADE = `running=$(cat /etc/kubernetes/version 2>/dev/null) || exit 0
(($(cut -d. -f2 <<<"$running") > $(cut -d. -f2 <<<"$KUBERNETES_VERSION"))) || exit 0
echo "It runs Kubernetes $running, and cannot go down to $KUBERNETES_VERSION. Upgrade the cluster to $running." >&2
exit 1`

const SNAPSHOT = '/var/lib/slipway/restored.tar.gz'

export const endpointAt = (address: string): string => `https://${address}:6443`

/** The tenth address of the Services' range, by convention. */
export const dnsAddressOf = ({ serviceCidr }: BuiltClusterSpec): string => addressAt(serviceCidr, 10)

/** Has the control plane run on just these machines, applies `manifests`, and returns its endpoint. */
export async function buildControlPlane(
  cluster: Cluster,
  members: [Member, ...Member[]],
  manifests: string[],
  context: BuildContext,
): Promise<string> {
  const endpoint = endpointAt(cluster.addresses.forUsers)
  const first = (members.length > 1 && (await findStarted(members, context))) || members[0]
  const others = members.filter((member) => member !== first)
  const scripts = await lockScripts(context)

  const seed = await onMachine(first, context, async (shell) => {
    await start(shell, { cluster, members, member: first, scripts }, context)
    await fetchKubeconfigs(shell, endpoint, context.kept)
    return { address: first.privateAddress, authorities: others.length > 0 ? await shell.script(PACK_AUTHORITIES) : '' }
  })
  // In turn: etcd takes one learner at a time, and one API server restarts while the others serve.
  for (const member of others) {
    await onMachine(member, context, (shell) => start(shell, { cluster, members, member, scripts, seed }, context))
  }

  const own = scripts['cluster.yaml']
    .replaceAll('$DNS_ADDRESS', dnsAddressOf(cluster.spec))
    .replaceAll(
      '$DNS_ENDPOINTS',
      JSON.stringify(members.map(({ privateAddress }) => ({ addresses: [privateAddress] }))),
    )
    .replaceAll('$ADDRESS', first.privateAddress)
  await ClusterApi.use(context, async (api) => {
    if (cluster.spec.balancers) await awaitAnswer(api, endpoint, context)
    await Promise.all([own, ...manifests].flatMap(parseManifests).map((manifest) => api.apply(manifest)))
  })
  if (cluster.spec.overlay) await startOverlay(cluster, members, context)
  return endpoint
}

/** The API server and cluster DNS talk to pods, so their machines are on the overlay too. */
async function startOverlay({ network, spec }: Cluster, members: Member[], context: BuildContext): Promise<void> {
  await openOverlay(
    members.map(({ key }) => key),
    context,
  )
  for (const machine of members) {
    const endpoint = endpointAt(machine.privateAddress)
    await onMachine(machine, context, async (shell) => {
      await deliver(shell, await agentParcels(spec, machine.architecture, context))
      await joinOverlay(shell, { machine, network, podCidr: spec.podCidr, endpoint, isControlPlane: true }, context)
    })
  }
}

async function findStarted(members: Member[], context: BuildContext): Promise<Member | undefined> {
  for (const member of members) {
    const hasStarted = (shell: Shell): Promise<string> => shell.script('[ ! -e /etc/kubernetes/started ] || echo yes')
    if (await onMachine(member, context, hasStarted)) return member
  }
  return undefined
}

function refuseUnknown(spec: BuiltClusterSpec, scripts: Scripts): void {
  refuseUnread(scripts['control-plane.sh'], {
    REPLICATED: spec.balancers && 'load balancers before the API',
    OIDC_FLAGS: spec.oidc && 'oidc',
  })
  refuseUnread(scripts['worker.sh'], {
    REGISTRY_MIRRORS: spec.registryMirrors && 'registry_mirrors',
    POD_MTU: spec.overlay && 'overlay',
  })
}

type Start = { cluster: Cluster; members: Member[]; member: Member; scripts: Scripts; seed?: Seed; snapshot?: string }

async function start(shell: Shell, given: Start, context: BuildContext): Promise<void> {
  const { cluster, members, member, scripts, seed, snapshot = '' } = given
  const { key, spec, addresses } = cluster
  const isReplicated = spec.balancers !== undefined
  refuseUnknown(spec, scripts)

  const binaries = await lockBinaries('controlPlane', spec, member.architecture, context)
  const tools = isReplicated || snapshot ? await lockBinaries('replica', spec, member.architecture, context) : []
  await shell.script(REFUSE_DOWNGRADE, { KUBERNETES_VERSION: spec.kubernetesVersion })
  await deliver(shell, [...binaries, ...tools])
  context.host.progress(`Starting Kubernetes ${spec.kubernetesVersion} on ${member.privateAddress}`)
  await shell.script(scripts['common.sh'] + scripts['control-plane.sh'], {
    CLUSTER: key,
    KUBERNETES_VERSION: spec.kubernetesVersion,
    ADDRESS: member.privateAddress,
    PUBLIC_ADDRESS: addresses.forUsers,
    NODES_ADDRESS: addresses.forNodes,
    POD_CIDR: spec.podCidr,
    SERVICE_CIDR: spec.serviceCidr,
    DNS_DOMAIN: spec.dnsDomain,
    DNS_ADDRESS: dnsAddressOf(spec),
    REPLICATED: String(isReplicated),
    MEMBER: member.key,
    MEMBERS: members.flatMap(({ key, privateAddress }) => [key, `https://${privateAddress}:2380`]).join(' '),
    SEED: seed?.address ?? '',
    AUTHORITIES: seed?.authorities ?? '',
    OIDC_FLAGS: spec.oidc ? oidcFlags(spec.oidc).join('\n') : '',
    OIDC_CA: spec.oidc?.ca ?? '',
    LIFETIME: lifetimeInSeconds(spec),
    SCRIPT: hash('sha256', scripts['control-plane.sh']),
    SNAPSHOT: snapshot,
  })
  await keepCertified(shell, spec)
}

/** The prefixes keep an issuer from naming one of Kubernetes' own users or groups, such as system:masters. */
function oidcFlags({ issuerUrl, clientId, usernameClaim, groupsClaim }: Oidc): string[] {
  return [
    `--oidc-issuer-url=${issuerUrl}`,
    `--oidc-client-id=${clientId}`,
    `--oidc-username-claim=${usernameClaim}`,
    `--oidc-groups-claim=${groupsClaim}`,
    '--oidc-username-prefix=oidc:',
    '--oidc-groups-prefix=oidc:',
  ]
}

async function awaitAnswer(api: ClusterApi, endpoint: string, { host, signal }: BuildContext): Promise<void> {
  const answer = (): Promise<string | undefined> => api.get('/readyz').catch(() => undefined)
  if (await answer()) return
  host.progress(`Waiting for the load balancer at ${endpoint}`)
  const awaited = `${endpoint}, whose source ranges must take in the manager's address,`
  await poll(awaited, { everyMs: 1000, withinMs: ANSWERS_WITHIN_MS, signal }, answer)
}

/**
 * Erases the control plane, and starts it again on its first machine, from a snapshot. `buildControlPlane` does the rest.
 * The scripts are this release's, since those of an earlier lock cannot.
 */
export async function restoreControlPlane(
  cluster: Cluster,
  members: [Member, ...Member[]],
  snapshot: string,
  context: BuildContext,
): Promise<void> {
  const [first] = members
  const scripts = await releasedScripts()
  context.host.progress(`Restoring the etcd snapshot ${snapshot}`)
  await onMachine(first, context, async (shell) => {
    // It is there whole before anything is erased.
    await shell.command(
      `umask 077 && mkdir -p /var/lib/slipway && cat >${SNAPSHOT} && gzip --test ${SNAPSHOT}`,
      context.etcdSnapshots.read(snapshot),
    )
    for (const member of members)
      await onMachine(member, context, (own) => own.script(scripts['common.sh'] + scripts['reset.sh']))
    await start(shell, { cluster, members, member: first, scripts, snapshot: SNAPSHOT }, context)
  })
}

/** Whether the machine's disk holds this cluster. */
export async function holdsCluster(shell: Shell, key: string): Promise<boolean> {
  return (await shell.script('[ ! -e /etc/kubernetes/cluster ] || cat /etc/kubernetes/cluster')).trim() === key
}

/** Stops a machine's control plane, and erases its data and keys. */
export async function resetControlPlane(key: string, machine: Machine, context: BuildContext): Promise<void> {
  const scripts = await releasedScripts()
  await onMachine(machine, context, async (shell) => {
    if (await holdsCluster(shell, key)) await shell.script(scripts['common.sh'] + scripts['reset.sh'])
  })
}

export async function forgetCluster(kept: KeptValues): Promise<void> {
  await kept.delete(ADMIN_KUBECONFIG)
  await kept.delete(PROVIDER_KUBECONFIG)
}
