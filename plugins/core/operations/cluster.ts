import { BlockList } from 'node:net'
import { z } from 'zod'
import { addImage, ClusterApi, dropImage, importImage, lockKubernetesVersion } from '../../kit/bootstrap/index.ts'
import { validate } from '../../kit/validate.ts'
import { type Operation, type OperationContext, PluginError } from '../../sdk/index.ts'
import { isOfKind } from '../resources.ts'
import { networkOf, operationsOf, targetOf } from './node.ts'
import { checkStatus, heal, operation } from './resource.ts'
import { ScalingProperties, scalingSpec } from './scaling.ts'

const prefixOf = (cidr: string): number => Number(cidr.split('/')[1])
const baseOf = (cidr: string): string => cidr.replace(/\/.*/, '')

const range = (longestPrefix: number): z.ZodType<string> =>
  z.cidrv4().refine((cidr) => prefixOf(cidr) <= longestPrefix, `expected a range of /${longestPrefix} or larger`)

const Properties = ScalingProperties.extend({
  kubernetes_version: z
    .string()
    .regex(/^v?1\.\d+\.\d+$/, 'expected an exact version, such as 1.34.3')
    .transform((version) => version.replace('v', ''))
    .optional(),
  pod_cidr: range(23),
  service_cidr: range(24),
  dns_domain: z.hostname().toLowerCase(),
})

function refuseOverlap(ranges: Record<string, string>): void {
  for (const [name, cidr] of Object.entries(ranges)) {
    const addresses = new BlockList()
    addresses.addSubnet(baseOf(cidr), prefixOf(cidr))
    const other = Object.entries(ranges).find(
      ([otherName, otherCidr]) => otherName !== name && addresses.check(baseOf(otherCidr)),
    )
    if (other)
      throw new PluginError('invalid', `${name}, ${cidr}, overlaps ${other.join(', ')}. Give each a range of its own.`)
  }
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
      controlPlane: (await targetOf('machine', context)).key,
      kubernetesVersion: await lockKubernetesVersion(properties.kubernetes_version, context),
      podCidr: pod_cidr,
      serviceCidr: service_cidr,
      dnsDomain: properties.dns_domain,
      ...scalingSpec(properties),
    }
  },
  attributes: ({ endpoint }) => ({ endpoint }),
})

const loadImage: Operation = {
  async run(inputs, context) {
    const { digest } = validate(z.object({ digest: z.hash('sha256') }), inputs, 'inputs')
    // First for future nodes: one that is being made then gets it either there or here.
    await addImage(digest, context.kept)
    const pools = new Set((await context.ledger.list({ kind: 'pool' })).map(({ key }) => key))
    for (const { name, parent, phase, state } of (await context.ledger.list({ kind: 'machine' })).filter(
      isOfKind('machine'),
    )) {
      if (!pools.has(parent ?? '') || state?.status !== 'running' || (phase !== 'ready' && phase !== 'pending'))
        continue
      await importImage(state, digest, context).catch(async (error: unknown) => {
        if (error instanceof PluginError && error.kind === 'invalid') await dropImage(digest, context.kept)
        throw error
      })
      context.log('info', `Loaded the image on ${name}`)
    }
    return null
  },
}

async function healWithBalancers(context: OperationContext): Promise<void> {
  await heal(context)
  // What stopped the control plane, such as a reboot of a local cloud's host, may have stopped these too.
  for (const { key, subject } of await context.ledger.list({ kind: 'load_balancer' })) {
    if (subject) await context.ledger.converge(key)
  }
}

export const cluster = {
  ...lifecycle,
  load_image: loadImage,
  heal: operation(healWithBalancers),
  check_status: operation(async (context) => {
    await checkStatus(context)
    await ClusterApi.use(context, (api) => api.get('/readyz'))
  }),
}
