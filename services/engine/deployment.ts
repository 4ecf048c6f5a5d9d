import { type Instance, type Node, nodesOf, type Plan } from '../dsl/index.ts'
import {
  type DeploymentRecord,
  deployments,
  type InstanceRecord,
  type InstanceState,
  instances,
  type Sql,
} from '../store/index.ts'
import { found } from './refusal.ts'

export type Placement = Omit<Instance, 'id' | 'nodeId'>
export type LiveInstance = InstanceRecord<Placement>

/** A plan as it is stored: its instances have a table of their own. */
export type StoredPlan = Omit<Plan, 'instances'>

export function withoutInstances({ instances: _instances, ...plan }: Plan): StoredPlan {
  return plan
}

export function newInstance({ id, nodeId, ...placement }: Instance): LiveInstance {
  return { id, nodeId, placement, state: 'uninitialized', runtimeProperties: {}, systemProperties: {}, version: 1 }
}

/** Whether something of an instance in this state may have been made. */
export const exists = (state: InstanceState): boolean => state !== 'uninitialized' && state !== 'deleted'

export const planned = ({ id, nodeId, placement }: LiveInstance): Instance => ({ id, nodeId, ...placement })

/** A deployment in memory: its plan, and its instances as they stand. */
export class Deployment {
  readonly record: DeploymentRecord
  readonly plan: StoredPlan
  readonly instances: readonly LiveInstance[]
  readonly #nodes: Map<string, Node>
  readonly #instances: Map<string, LiveInstance>
  readonly #instancesByNode = new Map<string, LiveInstance[]>()

  constructor(record: DeploymentRecord, plan: StoredPlan, live: LiveInstance[]) {
    this.record = record
    this.plan = plan
    this.instances = live
    this.#nodes = new Map(nodesOf(plan).map((node) => [node.id, node]))
    this.#instances = new Map(live.map((instance) => [instance.id, instance]))
    for (const id of this.#nodes.keys()) this.#instancesByNode.set(id, [])
    for (const instance of live) this.#instancesByNode.get(instance.nodeId)?.push(instance)
    for (const siblings of this.#instancesByNode.values())
      siblings.sort((a, b) => a.placement.index - b.placement.index)
  }

  static async load(sql: Sql, record: DeploymentRecord): Promise<Deployment> {
    const plan = await deployments.plan<StoredPlan>(sql, record.uid)
    return new Deployment(record, plan, await instances.ofDeployment<Placement>(sql, record.uid))
  }

  get nodes(): Iterable<Node> {
    return this.#nodes.values()
  }

  findNode(id: string): Node | undefined {
    return this.#nodes.get(id)
  }

  findInstance(id: string): LiveInstance | undefined {
    return this.#instances.get(id)
  }

  instance(id: string): LiveInstance {
    return found(this.#instances.get(id), 'Node instance', id)
  }

  nodeOf(instance: LiveInstance): Node {
    return found(this.#nodes.get(instance.nodeId), 'Node', instance.nodeId)
  }

  instancesOf(nodeId: string): LiveInstance[] {
    return this.#instancesByNode.get(nodeId) ?? []
  }

  toPlan(): Plan {
    return { ...this.plan, instances: [...this.#instancesByNode.values()].flat().map(planned) }
  }
}
