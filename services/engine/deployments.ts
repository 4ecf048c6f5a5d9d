import type { JsonObject } from '../../plugins/sdk/index.ts'
import { type Blueprint, BlueprintError, type Plan, planDeployment, type ProblemCode } from '../dsl/index.ts'
import {
  blobs,
  type DeploymentRecord,
  deployments,
  etcdSnapshots,
  executions,
  instances,
  type Label,
  labels,
  lockEntries,
  type Owned,
  resources,
  type Visibility,
} from '../store/index.ts'
import { getBlueprint, labelsIn, modelOf } from './blueprints.ts'
import { Deployment, exists, newInstance, withoutInstances } from './deployment.ts'
import type { Caller, Engine } from './engine.ts'
import { evaluateIn } from './evaluation.ts'
import { describe } from './ledger/records.ts'
import { DEFAULTS } from './lock/sources.ts'
import { newKey, newUuid } from './random.ts'
import { messageOf, Refusal, type RefusalCode } from './refusal.ts'
import { Secrecy } from './secrecy.ts'
import { refuseUsed } from './users-of.ts'

const INPUT_REFUSALS: Partial<Record<ProblemCode, RefusalCode>> = {
  'missing-input': 'missing_required_deployment_input_error',
  'unknown-input': 'unknown_deployment_input_error',
  constraint: 'constraint_error',
}

export function planOrRefuse(engine: Engine, blueprint: Blueprint, inputs: JsonObject): Plan {
  try {
    return planDeployment(blueprint, inputs, engine.random)
  } catch (error) {
    if (!(error instanceof BlueprintError)) throw error
    const code = error.problems.map((problem) => INPUT_REFUSALS[problem.code]).find(Boolean)
    throw new Refusal(code ?? 'deployment_creation_error', error.message)
  }
}

export type DeploymentRequest = {
  id: string
  blueprintId: string
  inputs: JsonObject
  visibility: Visibility
  displayName?: string | undefined
  labels?: Label[]
  /** May refuse the plan, before anything is stored. */
  vet?(plan: Plan): Promise<void>
}

/** Cloudify runs a workflow to create a deployment, and programs written for it look for that execution. */
function creationOf(
  { uid, tenant, createdBy, createdAt }: Owned & { uid: string },
  id: string,
): executions.NewExecution {
  const workflow = 'create_deployment_environment'
  // A moment early, so that it sorts before an install that starts within the same millisecond.
  const times = { createdAt: createdAt - 1, startedAt: createdAt, endedAt: createdAt }
  const outcome = { status: 'terminated', error: '', dryRun: false } as const
  return {
    id,
    tenant,
    deployment: uid,
    workflow,
    definition: workflow,
    parameters: {},
    createdBy,
    ...times,
    ...outcome,
  }
}

export async function createDeployment(
  engine: Engine,
  { tenant, user }: Caller,
  request: DeploymentRequest,
): Promise<DeploymentRecord> {
  const blueprint = await getBlueprint(engine, tenant, request.blueprintId)
  const model = await modelOf(engine, blueprint.uid)
  const plan = planOrRefuse(engine, model, request.inputs)
  await request.vet?.(plan)
  const now = engine.clock.now()
  const row = {
    uid: newKey(engine.random),
    tenant,
    id: request.id,
    displayName: request.displayName ?? request.id,
    blueprint: blueprint.uid,
    host: null,
    ledgerRevision: 0,
    visibility: request.visibility,
    createdBy: user,
    createdAt: now,
    updatedAt: now,
  }
  await engine.store.transaction(async (tx) => {
    if (!(await deployments.insert(tx, row, withoutInstances(plan)))) {
      throw new Refusal(
        'conflict_error',
        `Deployment '${row.id}' exists already. Choose another id, or update that one.`,
      )
    }
    await instances.save(tx, row.uid, plan.instances.map(newInstance))
    await lockEntries.move(tx, row.uid, { [DEFAULTS]: model.builtInDefaults?.byType ?? {} })
    await labels.add(tx, row.uid, [...labelsIn(plan.labels), ...(request.labels ?? [])], row)
    await executions.insert(tx, creationOf(row, newUuid(engine.random)))
  })
  return { ...row, blueprintId: blueprint.id, description: blueprint.description }
}

/** `force` gives up on instances that are still installed. Nothing gives up on a resource in the ledger. */
export async function deleteDeployment(engine: Engine, record: DeploymentRecord, force: boolean): Promise<void> {
  const { uid, id } = record
  const refuse = (reason: string): never => {
    throw new Refusal('dependent_exists_error', `Deployment '${id}' cannot be deleted: ${reason}`)
  }
  await engine.store.transaction(async (tx) => {
    await deployments.lock(tx, uid)
    const [running] = await executions.unfinished(tx, uid)
    if (running)
      refuse(`execution ${running.id} (${running.workflow}) is ${running.status}. Wait for it, or cancel it.`)
    if (!force) await refuseUsed(tx, record, 'deleted')
    const live = (await resources.listLive(tx, { deployment: uid })).map(describe)
    if (live.length > 0) refuse(`it still has ${live.join(', ')}. Uninstall it first.`)
    const isInstalled = (await instances.states(tx, uid)).some(exists)
    if (isInstalled && !force) refuse('it has installed node instances. Uninstall it first, or force the deletion.')
    for (const snapshot of await etcdSnapshots.ofDeployment(tx, uid)) await blobs.release(tx, snapshot.id)
    await deployments.remove(tx, uid)
    await blobs.release(tx, uid)
  })
  engine.queue.publish(`ledger:${uid}`)
}

/** What is or holds a secret is hidden. */
export async function evaluateOutputs(
  { store }: Engine,
  record: DeploymentRecord,
  section: 'outputs' | 'capabilities',
): Promise<JsonObject> {
  const deployment = await Deployment.load(store.sql, record)
  const values: JsonObject = {}
  for (const [name, { value }] of Object.entries(deployment.plan[section])) {
    const secrecy = new Secrecy()
    try {
      values[name] = secrecy.hide(await evaluateIn({ store, secrecy, deployment }, value))
    } catch (error) {
      const reason = secrecy.redact(messageOf(error))
      throw new Refusal(`deployment_${section}_evaluation_error`, `'${name}' of ${record.id} has no value: ${reason}`)
    }
  }
  return values
}
