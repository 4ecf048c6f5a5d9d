import type { JsonObject } from '../../plugins/sdk/index.ts'
import { type Blueprint, nodesOf, type Plan } from '../dsl/index.ts'
import type { DeploymentRecord } from '../store/index.ts'
import { planOrRefuse } from './deployments.ts'
import type { Engine } from './engine.ts'
import { situationOf } from './executions.ts'
import { floatingIn } from './lock/survey.ts'
import { isPredecessor, RETIRED } from './predecessor.ts'
import { type Change, creation } from './workflows/difference.ts'
import { versionChangeFault } from './workflows/kubernetes-version.ts'
import { asLocked, differenceFrom } from './workflows/update-plan.ts'

/** What installing a blueprint would do: as a new deployment, or as an update of the one given. It changes nothing. */
export async function preview(
  engine: Engine,
  blueprint: Blueprint,
  inputs: JsonObject,
  record: DeploymentRecord | undefined,
): Promise<{ plan: Plan; changes: Change[]; warnings: string[] }> {
  if (record) {
    const situation = await situationOf(engine, record)
    const { deployment } = situation
    const { plan, changes } = differenceFrom(situation, (await asLocked(situation, blueprint)).model, inputs)
    const fault = versionChangeFault(deployment, await situation.liveResources(), plan)
    return { plan, changes, warnings: [...(fault ? [fault] : []), ...(await floatingIn({ engine, plan, deployment }))] }
  }
  const plan = planOrRefuse(engine, blueprint, inputs)
  const nodes = new Map(nodesOf(plan).map((node) => [node.id, node]))
  const changes = plan.instances.flatMap(({ id, nodeId }) => {
    const node = nodes.get(nodeId)
    return node ? [creation(node, id)] : []
  })
  const floating = await floatingIn({ engine, plan, deployment: undefined })
  return { plan, changes, warnings: [...(isPredecessor(plan) ? [RETIRED] : []), ...floating] }
}
