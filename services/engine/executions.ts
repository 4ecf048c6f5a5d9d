import type { JsonObject } from '../../plugins/sdk/index.ts'
import {
  type DeploymentRecord,
  deployments,
  type ExecutionRecord,
  type ExecutionStatus,
  events,
  executions,
  resources,
  type Sql,
} from '../store/index.ts'
import { modelOf } from './blueprints.ts'
import { Deployment } from './deployment.ts'
import type { Engine } from './engine.ts'
import { newUuid } from './random.ts'
import { found, Refusal } from './refusal.ts'
import { refuseUsed } from './users-of.ts'
import { workflowOf } from './workflows/index.ts'
import type { Situation } from './workflows/workflow.ts'

export type ExecutionRequest = {
  /** For a caller that must be able to find it again. */
  id?: string
  workflow: string
  parameters: JsonObject
  allowCustomParameters?: boolean
  /** Runs it although another execution of the deployment is running. */
  force?: boolean
  /** Waits its turn in that case. */
  queue?: boolean
  dryRun?: boolean
}

export type Ending = { status: 'terminated' | 'cancelled' } | { status: 'failed'; error: string }

export const wakeExecution = (engine: Engine, id: string): void => engine.queue.wake({ lane: 'execution', id })

export async function getExecution(engine: Engine, tenant: string, id: string): Promise<ExecutionRecord> {
  const execution = await executions.find(engine.store.sql, id)
  return found(execution?.tenant === tenant ? execution : undefined, 'Execution', id)
}

export async function situationOf(engine: Engine, record: DeploymentRecord): Promise<Situation> {
  const { sql } = engine.store
  const deployment = await Deployment.load(sql, record)
  return { engine, deployment, liveResources: () => resources.listLive(sql, { deployment: record.uid }) }
}

export async function startExecution(
  engine: Engine,
  user: string,
  deployment: DeploymentRecord,
  request: ExecutionRequest,
): Promise<ExecutionRecord> {
  const declared = workflowOf(await modelOf(engine, deployment.blueprint), request.workflow)
  const unknown = Object.keys(request.parameters).filter((name) => !declared.parameterNames.includes(name))
  if (unknown.length > 0 && !request.allowCustomParameters) {
    const message = `Workflow '${request.workflow}' has no parameter ${unknown.join(', ')}. It has: ${declared.parameterNames.join(', ')}.`
    throw new Refusal('illegal_execution_parameters_error', message)
  }
  const parameters = { ...declared.defaults, ...request.parameters }

  if (declared.definition === 'uninstall' && !request.force)
    await refuseUsed(engine.store.sql, deployment, 'uninstalled')

  // One that waits its turn may count on what runs before it, so it is judged only when it starts.
  const isBehindOthers = (await executions.unfinished(engine.store.sql, deployment.uid)).length > 0 && !request.force
  if (!isBehindOthers) await declared.workflow.preflight(await situationOf(engine, deployment), parameters)

  const execution = await engine.store.transaction(async (tx) => {
    found(await deployments.lock(tx, deployment.uid), 'Deployment', deployment.id)
    const record: executions.NewExecution = {
      id: request.id ?? newUuid(engine.random),
      tenant: deployment.tenant,
      deployment: deployment.uid,
      workflow: request.workflow,
      definition: declared.definition,
      parameters,
      dryRun: request.dryRun ?? false,
      status: await admit(tx, deployment.uid, request),
      error: '',
      createdBy: user,
      createdAt: engine.clock.now(),
      startedAt: null,
      endedAt: null,
    }
    await executions.insert(tx, record)
    if (record.status === 'queued') {
      await announce(tx, record.id, record.createdAt, {
        type: 'workflow_queued',
        message: `'${record.workflow}' workflow execution is queued`,
      })
    }
    return record
  })
  if (execution.status === 'pending') wakeExecution(engine, execution.id)
  return { ...execution, deploymentId: deployment.id, blueprintId: deployment.blueprintId }
}

export async function admit(
  tx: Sql,
  deployment: string,
  { force, queue }: Pick<ExecutionRequest, 'force' | 'queue'>,
): Promise<ExecutionStatus> {
  const [other] = await executions.unfinished(tx, deployment)
  if (!other || force) return 'pending'
  if (queue) return 'queued'
  throw new Refusal(
    'existing_running_execution_error',
    `Deployment '${other.deploymentId}' is running execution ${other.id} (${other.workflow}). Wait for it, cancel it, or queue this one.`,
  )
}

/** Adds an event to an execution that no worker is running. */
export async function announce(
  tx: Sql,
  id: string,
  at: number,
  event: { type: string; message: string; level?: string },
): Promise<void> {
  const blank = { level: 'info', nodeId: null, instanceId: null, targetId: null, operation: null }
  await events.append(tx, id, [{ ...blank, ...event, at, sequence: await events.count(tx, id) }])
}

export function endingEvent(workflow: string, ending: Ending): { type: string; level: string; message: string } {
  const subject = `'${workflow}' workflow execution`
  if (ending.status === 'failed')
    return { type: 'workflow_failed', level: 'error', message: `${subject} failed: ${ending.error}` }
  return ending.status === 'cancelled'
    ? { type: 'workflow_cancelled', level: 'warning', message: `${subject} cancelled` }
    : { type: 'workflow_succeeded', level: 'info', message: `${subject} succeeded` }
}

/** Ends an execution, and returns the id of the queued one whose turn it is now. */
export async function end(
  tx: Sql,
  execution: ExecutionRecord,
  ending: Ending,
  now: number,
): Promise<string | undefined> {
  await deployments.lock(tx, execution.deployment)
  await executions.update(tx, execution.id, { error: '', ...ending, endedAt: now })
  const others = await executions.unfinished(tx, execution.deployment)
  const [next] = others
  if (!next || others.some(({ status }) => status !== 'queued')) return undefined
  await executions.update(tx, next.id, { status: 'pending' })
  return next.id
}
