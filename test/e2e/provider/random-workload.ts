// A seeded mix of applications, with every kind of constraint that the packer honours, and pools that can meet them.
import { offering } from '../../support/memory-ledger.ts'
import { apartFrom, asking, beside, type Dice, HOSTNAME, spreadOver, ZONE, ZONES } from '../../support/workloads.ts'
import { claim, daemonSet } from './objects.ts'

const GPU = 'nvidia.com/gpu'
const GPU_TAINT = { key: 'gpu', value: 'yes', effect: 'NoSchedule' }

const everywhere = (type: string, cpus: number, rest = {}) =>
  ZONES.map((zone) => offering(type, cpus, { zone, maxVolumes: 2, ...rest }))

export const POOLS = {
  general: {
    offerings: [
      ...everywhere('small', 2),
      ...everywhere('large', 8, { pricePerHour: 7 }),
      ...everywhere('cramped', 4, {
        pricePerHour: 3.2,
        allocatable: { cpuMillis: 4000, memoryBytes: 2 ** 33, pods: 6 },
      }),
    ],
  },
  arm: { labels: { disk: 'ssd' }, offerings: everywhere('arm', 4, { architecture: 'arm64', pricePerHour: 3.8 }) },
  gpu: { taints: [GPU_TAINT], offerings: everywhere('gpu', 8, { pricePerHour: 20, devices: { [GPU]: 2 } }) },
}

/** Cluster-wide, and the same for every seed. */
export const FIXTURES = {
  runtimeclasses: {
    metadata: { name: 'sandboxed' },
    handler: 'kata',
    overhead: { podFixed: { cpu: '250m', memory: '100Mi' } },
  },
  storageclasses: {
    metadata: { name: 'two-zones' },
    provisioner: 'csi.slipway.io',
    volumeBindingMode: 'WaitForFirstConsumer',
    allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ZONES.slice(1) }] }],
  },
}

const onNodes = (key: string, operator: string, values: string[]) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key, operator, values }] }],
})

/** Each gives the parts of a pod's spec, and may ask for a count, claims, or an application to follow. */
const TRAITS: Record<string, (app: string, dice: Dice) => object> = {
  plain: () => ({}),
  'init and sidecar': () => ({
    initContainers: [
      asking({ cpu: '200m' }, { name: 'sidecar', restartPolicy: 'Always' }),
      asking({ cpu: '900m' }, { name: 'init' }),
    ],
  }),
  overhead: () => ({ runtimeClassName: 'sandboxed' }),
  gpu: () => ({
    container: { resources: { limits: { [GPU]: 1 } } },
    tolerations: [{ key: 'gpu', operator: 'Exists' }],
  }),
  selector: (_, { pick }) => ({ nodeSelector: pick([{ disk: 'ssd' }, { 'kubernetes.io/arch': 'amd64' }]) }),
  'node affinity': (_, { pick }) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: onNodes(ZONE, pick(['In', 'NotIn']), [pick(ZONES)]),
      },
    },
  }),
  'host port': (_, { pick }) => ({ container: { ports: [{ containerPort: 80, hostPort: pick([80, 81]) }] } }),
  'apart by host': (app) => apartFrom(app),
  'apart by zone': (app) => ({ count: 3, ...apartFrom(app, ZONE) }),
  'apart from another': () => apartFrom('app-0'),
  'together in a zone': (app) => beside(app, ZONE),
  'together on a host': (app) => ({ count: 3, ...beside(app) }),
  'beside another': (app, { pick }) => ({
    count: 2,
    leader: `${app}-leader`,
    ...beside(`${app}-leader`, pick([HOSTNAME, ZONE])),
  }),
  'spread over zones': (app, { between }) => spreadOver(ZONE, app, between(1, 2)),
  'spread over hosts': (app, { between }) => spreadOver(HOSTNAME, app, between(1, 3)),
  'volume in a zone': (_, { pick }) => ({ volumeIn: () => pick(ZONES) }),
  'volume to be made': () => ({ volumeIn: () => undefined }),
}

const TRAITS_PER_SEED = 9

function volumeObjects(name: string, namespace: string, zone: string | undefined) {
  if (!zone) return [['persistentvolumeclaims', claim(name, { storageClassName: 'two-zones' })]]
  const volume = {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    claimRef: { namespace, name },
    csi: { driver: 'csi.slipway.io', volumeHandle: name },
    nodeAffinity: { required: onNodes(ZONE, 'In', [zone]) },
  }
  return [
    ['persistentvolumes', { metadata: { name }, spec: volume }],
    ['persistentvolumeclaims', claim(name, { storageClassName: '', volumeName: name })],
  ]
}

/** Objects to create, each with its plural. Consecutive seeds take the traits in turn, so that any two have them all. */
export function randomWorkload(seed: number, dice: Dice, namespace: string) {
  const { between, pick } = dice
  const names = Object.keys(TRAITS)
  const drawn = Array.from({ length: TRAITS_PER_SEED }, (_, at) => names[(seed * TRAITS_PER_SEED + at) % names.length])
  const traits = ['plain', ...drawn, pick(names), pick(names)]
  const objects = [['daemonsets', daemonSet('logs', { cpu: `${between(5, 20) * 10}m` })]]
  const addPods = (app: string, { count = between(2, 9), container = {}, volumeIn, ...spec }) => {
    const containers = [asking({ cpu: `${between(1, 15) * 100}m`, memory: `${between(1, 12) * 128}Mi` }, container)]
    for (let index = 0; index < count; index++) {
      const name = `${app}-${index}`
      const volumes = volumeIn && [{ name: 'data', persistentVolumeClaim: { claimName: name } }]
      if (volumeIn) objects.push(...volumeObjects(name, namespace, volumeIn()))
      objects.push(['pods', { metadata: { name, labels: { app } }, spec: { containers, volumes, ...spec } }])
    }
  }
  for (const [index, trait] of traits.entries()) {
    const { leader, ...spec } = TRAITS[trait](`app-${index}`, dice)
    if (leader) addPods(leader, { count: 2 })
    addPods(`app-${index}`, spec)
  }
  return { traits, objects }
}
