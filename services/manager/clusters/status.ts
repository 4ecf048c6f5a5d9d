import type { z } from 'zod'
import type { Resource } from '../../../plugins/sdk/index.ts'
import { REPORT } from '../../client/cluster-ledger.ts'
import type { AutoscalerReport, Cluster } from '../../client/index.ts'
import { autoscalerReport } from '../../client/schemas/clusters.ts'
import type { Engine } from '../../engine/engine.ts'
import { toResource } from '../../engine/ledger/records.ts'
import { Refusal } from '../../engine/refusal.ts'
import { runningVersion } from '../../engine/workflows/kubernetes-version.ts'
import { staleMachines } from '../../engine/workflows/upgrade-plan.ts'
import { type DeploymentRecord, etcdSnapshots, resources } from '../../store/index.ts'
import { iso } from '../times.ts'
import { kubernetesOf, standingCluster } from './kubernetes.ts'
import { machinesOf, ofKind, totalOf } from './machines.ts'

type NodeList = {
  items: { metadata: { name: string }; status?: { conditions?: { type: string; status: string }[] } }[]
}

type View = AutoscalerReport & { nodes: Map<string, 'Ready' | 'NotReady'>; trouble: string | null }

const REPORT_PATH = `/api/v1/namespaces/${REPORT.namespace}/configmaps/${REPORT.name}`

/** A cluster's administrators can edit the report, so a line that is not ours is passed over. */
function linesOf<Line>(schema: z.ZodType<Line>, text = ''): Line[] {
  return text.split('\n').flatMap((line) => {
    try {
      return [schema.parse(JSON.parse(line))]
    } catch {
      return []
    }
  })
}

async function askKubernetes(engine: Engine, deployment: DeploymentRecord): Promise<View> {
  const nodes: View['nodes'] = new Map()
  try {
    const kubernetes = await kubernetesOf(engine, deployment)
    const [{ items }, { data }] = await Promise.all([
      kubernetes.call<NodeList>('GET', '/api/v1/nodes'),
      kubernetes.call<{ data?: Record<string, string> }>('GET', REPORT_PATH, { tolerated: [404] }),
    ])
    for (const { metadata, status } of items) {
      const isReady = status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True')
      nodes.set(metadata.name, isReady ? 'Ready' : 'NotReady')
    }
    const { pending, decisions } = autoscalerReport.shape
    return {
      nodes,
      trouble: null,
      pending: linesOf(pending.element, data?.pending),
      decisions: linesOf(decisions.element, data?.decisions),
    }
  } catch (error) {
    if (error instanceof Refusal) return { nodes, trouble: error.message, pending: [], decisions: [] }
    throw error
  }
}

export async function clusterStatus(engine: Engine, deployment: DeploymentRecord): Promise<Cluster> {
  const { sql } = engine.store
  const cluster = toResource(await standingCluster(engine, deployment)) as Resource<'cluster'>
  const records = await resources.listLive(sql, { deployment: deployment.uid })
  const live = records.map(toResource)
  const [snapshot] = await etcdSnapshots.ofDeployment(sql, deployment.uid)
  const { nodes, ...view } = await askKubernetes(engine, deployment)
  const machines = machinesOf(live).map((machine) => ({ ...machine, node: nodes.get(machine.name) ?? null }))
  return {
    deployment_id: deployment.id,
    endpoint: cluster.state?.endpoint ?? '',
    kubernetes_version: runningVersion(cluster),
    last_snapshot_at: snapshot ? iso(snapshot.at) : null,
    outdated_machines: staleMachines(records).map(({ name }) => name),
    phase: cluster.phase,
    is_attached: cluster.spec.attached !== undefined,
    ...view,
    cost_per_hour: totalOf(machines),
    max_cost_per_hour: cluster.spec.maxCostPerHour ?? null,
    pools: ofKind(live, 'pool').map(({ name, cloud, spec: { min, max, weight = 0 } }) => {
      const own = machines.filter(({ pool }) => pool === name)
      return { name, cloud, min, max, weight, machines: own.length, cost_per_hour: totalOf(own) }
    }),
    machines,
    load_balancers: ofKind(live, 'load_balancer'),
    volumes: ofKind(live, 'volume'),
  }
}
