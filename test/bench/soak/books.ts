import { readdirSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { eventually } from '../../e2e/clusters.ts'
import { processesOf, shell } from '../../e2e/local/lab.ts'

/** For each kind, the keys that the ledger, the cluster and the host know. */
async function books({ home, kube, stateDir }) {
  const rows = await home.json('resources', 'list')
  const { items } = await kube.read('nodes,services,pvc,pv,volumeattachments')
  const inLedger = (kind: string) => rows.filter((row) => row.kind === kind && row.owner === 'provider')
  const inCluster = (kind: string) => items.filter((item) => item.kind === kind)
  const onHost = (kind: string) =>
    readdirSync(stateDir).flatMap((name) => new RegExp(`(?<=^${kind}-).*`).exec(name) ?? [])
  const keysOf = (kind: string) => inLedger(kind).map(({ key }) => key)
  const isRunning = (id: string) => processesOf(id).length > 0
  const isWorker = (id: string) => !rows.some(({ key, owner }) => key === id && owner !== 'provider')
  const diskOf = (volume: string) =>
    inCluster('PersistentVolume').find(({ metadata }) => metadata.name === volume)?.spec.csi.volumeHandle
  const balancerAt = ({ status }) =>
    inLedger('load_balancer').find(({ state }) => state?.address === status.loadBalancer.ingress?.[0].ip)?.key
  const loops = shell('losetup --noheadings --output BACK-FILE').split('\n')

  return {
    machines: {
      ledger: keysOf('machine'),
      nodes: inCluster('Node').map(({ spec }) => spec.providerID?.replace('local://', '')),
      host: onHost('machine').filter(isWorker),
      running: onHost('machine').filter(isWorker).filter(isRunning),
      routed: inLedger('route').map(({ parent }) => parent),
    },
    balancers: {
      ledger: keysOf('load_balancer'),
      services: inCluster('Service')
        .filter(({ spec }) => spec.type === 'LoadBalancer')
        .map(balancerAt),
      host: onHost('balancer'),
      running: onHost('balancer').filter(isRunning),
    },
    disks: {
      ledger: keysOf('volume'),
      claims: inCluster('PersistentVolumeClaim').map(({ spec }) => diskOf(spec.volumeName)),
      volumes: inCluster('PersistentVolume').map(({ spec }) => spec.csi.volumeHandle),
      host: onHost('volume'),
    },
    attachments: {
      ledger: inLedger('attachment').map(({ parent }) => parent),
      cluster: inCluster('VolumeAttachment').map(({ spec }) => diskOf(spec.source.persistentVolumeName)),
      host: loops.filter((file) => file.startsWith(stateDir)).map((file) => /volume-(\w+)/.exec(file)[1]),
    },
    unsettled: { none: [], ledger: rows.filter(({ phase }) => phase !== 'ready').map(({ key }) => key) },
    strays: { none: [], swept: (await home.json('resources', 'sweep')).strays.map(({ id }) => id) },
  }
}

/** What still differs once the work under way has had minutes to end. */
export async function disagreementsAtRest(cluster): Promise<string[]> {
  let found = ['The books could not be read.']
  await eventually(async () => {
    found = Object.entries(await books(cluster)).flatMap(([kind, views]) => {
      const [first, ...others] = Object.values(views).map((keys) => keys.map(String).toSorted())
      return others.every((keys) => isDeepStrictEqual(keys, first))
        ? []
        : [`${cluster.id}'s ${kind}: ${JSON.stringify(views)}`]
    })
    return found.length === 0
  }).catch(() => {})
  return found
}
