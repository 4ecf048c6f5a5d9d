import type { Resource, ResourceKind } from '../../../plugins/sdk/index.ts'
import type { Cluster } from '../../client/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { toResource } from '../../engine/ledger/records.ts'
import { Refusal } from '../../engine/refusal.ts'
import { type DeploymentRecord, resources } from '../../store/index.ts'
import { kubernetesOf, standingCluster } from './kubernetes.ts'

type NodeList = {
  items: { metadata: { name: string }; status?: { conditions?: { type: string; status: string }[] } }[]
}

type Readiness = { nodes: Map<string, 'Ready' | 'NotReady'>; trouble: string | null }

async function readiness(engine: Engine, deployment: DeploymentRecord): Promise<Readiness> {
  const nodes: Readiness['nodes'] = new Map()
  try {
    const { items } = await (await kubernetesOf(engine, deployment)).call<NodeList>('GET', '/api/v1/nodes')
    for (const { metadata, status } of items) {
      const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True')
      nodes.set(metadata.name, isReady ? 'Ready' : 'NotReady')
    }
    return { nodes, trouble: null }
  } catch (error) {
    if (error instanceof Refusal) return { nodes, trouble: error.message }
    throw error
  }
}

export async function clusterStatus(engine: Engine, deployment: DeploymentRecord): Promise<Cluster> {
  const cluster = toResource(await standingCluster(engine, deployment)) as Resource<'cluster'>
  const live = (await resources.listLive(engine.store.sql, { deployment: deployment.uid })).map(toResource)
  const all = <Kind extends ResourceKind>(kind: Kind): Resource<Kind>[] =>
    live.filter((resource) => resource.kind === kind) as Resource<Kind>[]
  const [pools, machines] = [all('pool'), all('machine')]
  const { nodes, trouble } = await readiness(engine, deployment)
  return {
    deployment_id: deployment.id,
    endpoint: cluster.state?.endpoint ?? '',
    kubernetes_version: cluster.spec.kubernetesVersion,
    phase: cluster.phase,
    trouble,
    pools: pools.map(({ key, name, cloud, spec: { min, max } }) => {
      return { name, cloud, min, max, machines: machines.filter((machine) => machine.parent === key).length }
    }),
    machines: machines.map(({ name, parent, cloud, spec, state, phase }) => ({
      name,
      pool: pools.find((pool) => pool.key === parent)?.name ?? null,
      cloud,
      type: spec.type,
      zone: spec.zone,
      address: state?.privateAddress ?? null,
      phase,
      node: nodes.get(name) ?? null,
    })),
    load_balancers: all('load_balancer'),
    volumes: all('volume'),
  }
}
