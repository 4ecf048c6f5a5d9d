import { Readable } from 'node:stream'
import type { Takeover } from '../../client/index.ts'
import { deploymentContext } from '../../engine/deployment-context.ts'
import type { Engine } from '../../engine/engine.ts'
import { isAttachedCluster, standingClusters } from '../../engine/ledger/clusters.ts'
import { doubtLedger, enrol, findFoundlings, retain, takeAsRemade } from '../../engine/ledger/foundlings.ts'
import { toResource } from '../../engine/ledger/records.ts'
import { messageOf } from '../../engine/refusal.ts'
import { Secrecy } from '../../engine/secrecy.ts'
import { runningVersion } from '../../engine/workflows/kubernetes-version.ts'
import { type DeploymentRecord, type ResourceRecord, resources } from '../../store/index.ts'
import { type Kubernetes, kubernetesOf, pagesOf } from '../clusters/kubernetes.ts'
import { type Objects, RECOGNISED, recognise } from './recognise.ts'

export type Harvest = Omit<Takeover, 'is_former_stopped'>

/** Throws, unless the takeover is to go on without that deployment's news. */
export type Doubt = (deployment: string, reason: unknown) => undefined

type Adoption = { harvest: Harvest; doubt: Doubt; isActing: boolean }

const NOTHING: Objects = { nodes: [], volumes: [], services: [], contents: [] }

async function objectsIn(kubernetes: Kubernetes): Promise<Objects> {
  const all = <Item>(path: string): Promise<Item[]> => Readable.from(pagesOf<Item>(kubernetes, path)).toArray()
  return {
    nodes: await all('/api/v1/nodes'),
    volumes: await all('/api/v1/persistentvolumes'),
    services: await all('/api/v1/services'),
    contents: await all('/apis/snapshot.storage.k8s.io/v1/volumesnapshotcontents'),
  }
}

async function meet(
  engine: Engine,
  { uid }: DeploymentRecord,
  machine: { key: string; name: string },
  signal: AbortSignal,
): Promise<void> {
  const context = deploymentContext(engine, {
    deployment: uid,
    write: engine.store.transaction,
    secrecy: new Secrecy(),
    signal,
  })
  await (await engine.plugins.load('core'))?.meetNode?.(machine, context)
}

/** Brings a deployment's ledger up to what its clouds and its cluster hold. It changes neither of those. */
export async function adoptInto(
  engine: Engine,
  deployment: DeploymentRecord,
  { harvest, doubt, isActing }: Adoption,
  signal: AbortSignal,
): Promise<void> {
  const { id, uid } = deployment
  const live = (): Promise<ResourceRecord[]> => resources.listLive(engine.store.sql, { deployment: uid })
  await doubtLedger(engine, deployment)
  const { foundlings, remade, keys } = await findFoundlings(engine, deployment, signal)
  const [cluster] = await standingClusters(engine.store.sql, uid)
  const kubernetes = cluster && (await kubernetesOf(engine, deployment))
  const objects =
    kubernetes && foundlings.length > 0 && (await objectsIn(kubernetes).catch((error: unknown) => doubt(id, error)))

  async function welcome(kind: string, machine: { key: string; name: string }): Promise<void> {
    harvest.adopted.push({ deployment: id, kind, name: machine.name })
    if (kind !== 'machine') return
    await meet(engine, deployment, machine, signal).catch((error: unknown) =>
      harvest.warnings.push(
        `${id}: there is no way to log in to ${machine.name}, until it is replaced: ${messageOf(error)}`,
      ),
    )
  }

  // To a manager that acts, a second resource under one key is a twin that a late call made.
  for (const state of isActing ? [] : remade) {
    const record = await takeAsRemade(engine, deployment, state)
    await welcome(record.kind, record)
  }
  for (const kind of [...RECOGNISED, 'network']) {
    const rows = (await live()).map(toResource)
    for (const foundling of foundlings.filter((one) => one.kind === kind)) {
      const { state } = foundling
      const request = recognise(foundling, objects || NOTHING, rows)
      if (request && (await enrol(engine, deployment, request, { state, keys }))) {
        await welcome(kind, { key: state.key, name: request.name })
        continue
      }
      harvest.unknown.push({ deployment: id, kind, name: state.id })
      await retain(engine, deployment, foundling)
    }
  }
  if (kubernetes && !isAttachedCluster(cluster)) await warnOfUpgrade(kubernetes, cluster, harvest)
}

async function warnOfUpgrade(kubernetes: Kubernetes, cluster: ResourceRecord, harvest: Harvest): Promise<void> {
  const id = cluster.deploymentId
  const running = (await kubernetes.call<{ gitVersion: string }>('GET', '/version')).gitVersion.replace(
    /^v|[+-].*/g,
    '',
  )
  if (running === runningVersion(cluster)) return
  harvest.warnings.push(
    `${id} has been upgraded since the snapshot. Run: slipway clusters upgrade ${id} --kubernetes-version ${running}`,
  )
}
