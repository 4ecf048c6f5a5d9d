import { z } from 'zod'
import { ClusterApi, ENTRIES } from '../../kit/bootstrap/index.ts'
import { type OperationContext, PluginError } from '../../sdk/index.ts'
import { AddOnProperties, addOnSpec } from './add-ons.ts'
import { networkOf, operationsOf } from './node.ts'
import { needsOverlay, range, refuseOverlap } from './pod-network.ts'
import { ScalingProperties, scalingSpec } from './scaling.ts'
import { KubernetesVersion } from './units.ts'

const Properties = ScalingProperties.omit({ external_autoscaler: true }).extend({
  ...AddOnProperties.pick({ registry_mirrors: true, binary_mirror: true }).shape,
  kubernetes_version: KubernetesVersion.optional(),
  node_endpoint: z
    .string()
    .trim()
    .regex(/^https:\/\/[\w.-]+(:\d+)?\/?$/, 'expected a URL such as https://10.0.0.2:6443')
    .transform((url) => url.replace(/\/$/, ''))
    .optional(),
  pod_cidr: range(23).optional(),
  overlay: z.boolean().optional(),
  dns_address: z.ipv4().optional(),
  dns_domain: z.hostname().toLowerCase(),
  default_balancer: z.boolean(),
})

const DNS = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'kube-dns', namespace: 'kube-system' } }

/** A distribution adds to the number, as in v1.34.3+k3s1. */
function serverVersion(context: OperationContext): Promise<string> {
  return context.lock.pin(ENTRIES.version('kubernetes'), async () => {
    const { gitVersion } = JSON.parse(await ClusterApi.use(context, (api) => api.get('/version')))
    return KubernetesVersion.parse(String(gitVersion).replace(/[+-].*/, ''))
  })
}

async function dnsAddressIn(api: ClusterApi): Promise<string> {
  const { data } = z.ipv4().safeParse(Object((await api.find(DNS))?.spec).clusterIP)
  if (data) return data
  throw new PluginError(
    'invalid',
    "The cluster has no Service kube-system/kube-dns. Give its DNS server's dns_address.",
  )
}

async function nodeEndpointOf({ server }: ClusterApi): Promise<string> {
  if (!/^(localhost|127\.|\[::1\])/.test(new URL(server).hostname)) return server
  throw new PluginError('invalid', `No node can reach the API at ${server}. Give the node_endpoint at which it can.`)
}

export const attachedCluster = operationsOf({
  kind: 'cluster',
  properties: Properties,
  name: () => 'kubernetes',
  async spec(properties, context) {
    const { pod_cidr, node_endpoint, dns_address } = properties
    if (pod_cidr) refuseOverlap({ pod_cidr, 'the network': (await networkOf(context)).state.cidr })
    const { registryMirrors, binaryMirror } = addOnSpec(properties)
    return {
      attached: {
        nodeEndpoint: node_endpoint ?? (await ClusterApi.use(context, nodeEndpointOf)),
        dnsAddress: dns_address ?? (await ClusterApi.use(context, dnsAddressIn)),
        isDefaultBalancer: properties.default_balancer,
      },
      kubernetesVersion: properties.kubernetes_version ?? (await serverVersion(context)),
      dnsDomain: properties.dns_domain,
      ...(pod_cidr && { podCidr: pod_cidr }),
      ...(pod_cidr && (await needsOverlay(properties.overlay, context)) && { overlay: true }),
      ...scalingSpec(properties),
      ...(registryMirrors && { registryMirrors }),
      ...(binaryMirror && { binaryMirror }),
    }
  },
  attributes: ({ endpoint }) => ({ endpoint }),
})
