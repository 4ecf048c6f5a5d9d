import { newDeployment } from '../../client/schemas/deployments.ts'
import { modelOf } from '../../engine/blueprints.ts'
import type { StoredPlan } from '../../engine/deployment.ts'
import { type ExecutionRequest, situationOf } from '../../engine/executions.ts'
import { workflowOf } from '../../engine/workflows/index.ts'
import { onlyGiven } from '../../engine/workflows/parameters.ts'
import { planOf, updateTarget } from '../../engine/workflows/update-plan.ts'
import { type DeploymentRecord, deployments } from '../../store/index.ts'
import { type Call, checked } from '../http/route.ts'
import { seenBlueprint } from './ownership.ts'
import { refuseOthersSecrets } from './secrets.ts'

const naming = newDeployment.pick({ blueprint_id: true })

/** Refuses a workflow that would put someone else's private blueprint or secrets to the caller's use. */
export async function refuseOthersThings(
  call: Call,
  deployment: DeploymentRecord,
  request: ExecutionRequest,
): Promise<void> {
  const { engine } = call
  const { definition, defaults } = workflowOf(await modelOf(engine, deployment.blueprint), request.workflow)
  // An upgrade ignores `refresh_lock`, so a bad one would spoil only this reading, and not the upgrade.
  const ignored = definition === 'upgrade_cluster' && { refresh_lock: null }
  const update = ['update', 'upgrade_cluster'].includes(definition)
    ? updateTarget.safeParse(onlyGiven({ ...defaults, ...request.parameters, ...ignored })).data
    : undefined
  if (update?.blueprint_id) await seenBlueprint(call, checked(naming, update).blueprint_id)
  await refuseOthersSecrets(call, async () => {
    const current = await deployments.plan<StoredPlan>(engine.store.sql, deployment.uid)
    const next = update && (await planOf(await situationOf(engine, deployment), update, true))
    return [...current.secrets, ...(next?.plan.secrets ?? [])]
  })
}
