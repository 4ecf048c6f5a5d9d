import { z } from 'zod'
import {
  addImage,
  ClusterApi,
  dropImage,
  ENTRIES,
  importImage,
  lockKubernetesVersion,
} from '../../kit/bootstrap/index.ts'
import { operation, operationWith } from '../../kit/operations.ts'
import { type BuiltClusterSpec, type OperationContext, PluginError } from '../../sdk/index.ts'
import { isOfKind, isWanted } from '../resources.ts'
import { AddOnProperties, addOnSpec } from './add-ons.ts'
import { allOfKind, networkOf, operationsOf, ownResources, targetResources } from './node.ts'
import { needsOverlay, range, refuseOverlap } from './pod-network.ts'
import { confirmLost, prepareUpgrade, restore, snapshot } from './recovery.ts'
import { checkStatus, heal } from './resource.ts'
import { ScalingProperties, scalingSpec } from './scaling.ts'
import { KubernetesVersion } from './units.ts'
import { UpkeepProperties, upkeepSpec } from './upkeep.ts'

const Properties = ScalingProperties.extend({
  ...AddOnProperties.shape,
  ...UpkeepProperties.shape,
  kubernetes_version: KubernetesVersion.optional(),
  pod_cidr: range(23),
  service_cidr: range(24),
  dns_domain: z.hostname().toLowerCase(),
  overlay: z.boolean().optional(),
})

/** The machines that the control plane is to run on, the oldest first, and the load balancers before them. */
async function seatOf(
  context: OperationContext,
): Promise<Pick<BuiltClusterSpec, 'controlPlane' | 'peers' | 'balancers'>> {
  const { id } = context.instance.node
  const targets = (await targetResources(context))
    .filter(({ state, phase }) => state !== null && phase !== 'deleting')
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt) || a.key.localeCompare(b.key))
  const [controlPlane, ...peers] = targets.filter(isOfKind('machine')).map(({ key }) => key)
  if (!controlPlane) throw new PluginError('invalid', `${id} needs a relationship to a machine.`)

  const balancers = targets.filter(isOfKind('load_balancer'))
  const [any] = balancers
  if (!any && peers.length > 0) {
    throw new PluginError('invalid', `${id} runs on several machines, so it needs a relationship to a load balancer.`)
  }
  if (!any) return { controlPlane }
  const pick = (internal: boolean): string =>
    (balancers.find(({ spec }) => Boolean(spec.internal) === internal) ?? any).key
  return { controlPlane, peers, balancers: { forUsers: pick(false), forNodes: pick(true) } }
}

/** Only an upgrade changes it, and that moves the lock first. A plan cannot show one that a secret gives. */
async function versionFor(asked: string | undefined, context: OperationContext): Promise<string> {
  const standing = (await ownResources(context)).filter(isOfKind('cluster')).find(({ state }) => state)
    ?.spec.kubernetesVersion
  const locked = await context.lock.get<string>(ENTRIES.version('kubernetes'))
  if (!standing || !asked || asked === standing || asked === locked)
    return lockKubernetesVersion(asked ?? (locked ? undefined : standing), context)
  throw new PluginError(
    'invalid',
    `The cluster runs Kubernetes ${standing}. Only \`slipway clusters upgrade\` moves it to another version.`,
  )
}

const lifecycle = operationsOf({
  kind: 'cluster',
  properties: Properties,
  // The ledger refuses a second of this name. One provider and one kubeconfig belong to a deployment.
  name: () => 'kubernetes',
  async spec(properties, context) {
    const { pod_cidr, service_cidr } = properties
    refuseOverlap({ pod_cidr, service_cidr, 'the network': (await networkOf(context)).state.cidr })
    return {
      ...(await seatOf(context)),
      kubernetesVersion: await versionFor(properties.kubernetes_version, context),
      podCidr: pod_cidr,
      serviceCidr: service_cidr,
      dnsDomain: properties.dns_domain,
      ...((await needsOverlay(properties.overlay, context)) && { overlay: true }),
      ...scalingSpec(properties),
      ...addOnSpec(properties),
      ...upkeepSpec(properties),
    }
  },
  attributes: ({ endpoint }) => ({ endpoint }),
})

const loadImage = operationWith(z.object({ digest: z.hash('sha256') }), async ({ digest }, context) => {
  // First for future nodes: one that is being made then gets it either there or here.
  await addImage(digest, context.kept)
  const pools = new Set((await allOfKind('pool', context)).map(({ key }) => key))
  for (const { key, name, parent, state } of (await allOfKind('machine', context)).filter(isWanted)) {
    if (!pools.has(parent ?? '') || state?.status !== 'running') continue
    const iaas = await context.ledger.cloudOf(key)
    await importImage(state, digest, { ...context, iaas }).catch(async (error: unknown) => {
      if (error instanceof PluginError && error.kind === 'invalid') await dropImage(digest, context.kept)
      throw error
    })
    context.log('info', `Loaded the image on ${name}`)
  }
})

async function healWithBalancers(context: OperationContext): Promise<void> {
  await heal(context)
  // What stopped the control plane, such as a reboot of a local cloud's host, may have stopped these too.
  for (const { key, subject } of await context.ledger.list({ kind: 'load_balancer' })) {
    if (subject) await context.ledger.converge(key)
  }
}

async function probe(context: OperationContext): Promise<void> {
  await ClusterApi.use(context, (api) => api.get('/readyz'))
}

export const cluster = {
  ...lifecycle,
  load_image: loadImage,
  heal: operation(healWithBalancers),
  check_status: operation(async (context) => {
    await checkStatus(context)
    await probe(context)
  }),
  probe: operation(probe),
  confirm_lost: confirmLost,
  snapshot,
  prepare_upgrade: prepareUpgrade,
  restore,
}
