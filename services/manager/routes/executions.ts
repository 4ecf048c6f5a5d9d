import { z } from 'zod'
import type { Execution } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { byId } from '../../client/schemas/common.ts'
import { newDeployment } from '../../client/schemas/deployments.ts'
import { execution, executionAction, newExecution } from '../../client/schemas/executions.ts'
import { modelOf } from '../../engine/blueprints.ts'
import type { StoredPlan } from '../../engine/deployment.ts'
import { actOnExecution } from '../../engine/execution-actions.ts'
import { type ExecutionRequest, getExecution, situationOf, startExecution } from '../../engine/executions.ts'
import { workflowOf } from '../../engine/workflows/index.ts'
import { mapping, flag } from '../../engine/workflows/parameters.ts'
import { planOf } from '../../engine/workflows/update.ts'
import { type DeploymentRecord, deployments, listings } from '../../store/index.ts'
import { changeable, seenBlueprint, seenExecution, workableDeployment } from '../access/ownership.ts'
import { type Columns, flagIn, OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, iso, listRoute, ownership } from '../http/reads.ts'
import { type Call, checked, type Route, route } from '../http/route.ts'
import { refuseOthersSecrets } from './secrets.ts'

const URL = `${CLOUDIFY_API}/executions`

export function executionView(row: listings.ListedExecution): Execution {
  const { id, status, error, startedAt, endedAt } = row
  return {
    id,
    workflow_id: row.workflow,
    deployment_id: row.deploymentId,
    blueprint_id: row.blueprintId,
    parameters: JSON.parse(row.parameters),
    status,
    status_display: status === 'terminated' ? 'completed' : status,
    error,
    is_dry_run: row.dryRun === 1,
    is_system_workflow: false,
    scheduled_for: null,
    created_at: iso(row.createdAt),
    started_at: startedAt === null ? null : iso(startedAt),
    ended_at: endedAt === null ? null : iso(endedAt),
    ...ownership(row),
  }
}

export const EXECUTION_COLUMNS: Columns = {
  _search: 'id',
  id: 'id',
  deployment_id: 'deploymentId',
  created_at: timeIn('createdAt'),
  ...OWNER_COLUMNS,
}

const updateParameters = z.object({
  blueprint_id: z.string().optional(),
  inputs: mapping,
  reset_inputs: flag(false),
  refresh_lock: flag(false),
})

const naming = newDeployment.pick({ blueprint_id: true })

/** Starts a workflow, unless that would put someone else's private blueprint or secrets to the caller's use. */
export async function start(
  call: Call,
  deployment: DeploymentRecord,
  request: ExecutionRequest,
): Promise<listings.ListedExecution> {
  const { engine, caller } = call
  const { definition, defaults } = workflowOf(await modelOf(engine, deployment.blueprint), request.workflow)
  const given = Object.entries({ ...defaults, ...request.parameters }).filter(
    ([, value]) => value !== null && value !== '',
  )
  const update = ['update', 'upgrade_cluster'].includes(definition)
    ? updateParameters.safeParse(Object.fromEntries(given)).data
    : undefined
  if (update?.blueprint_id) await seenBlueprint(call, checked(naming, update).blueprint_id)
  await refuseOthersSecrets(call, async () => {
    const current = await deployments.plan<StoredPlan>(engine.store.sql, deployment.uid)
    const next = update && (await planOf(await situationOf(engine, deployment), update, true))
    return [...current.secrets, ...(next?.plan.secrets ?? [])]
  })
  const { id, status } = await startExecution(engine, caller.user, deployment, request)
  // As it was admitted: `cfy` prints no events of an execution that has ended by the time it is told of it.
  return { ...(await seenExecution(call, id)), status, error: '', startedAt: null, endedAt: null }
}

export const executionRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List executions',
    access: 'viewer',
    item: execution,
    columns: {
      ...EXECUTION_COLUMNS,
      workflow_id: 'workflow',
      blueprint_id: 'blueprintId',
      status: 'status',
      is_dry_run: flagIn('dryRun'),
      started_at: timeIn('startedAt'),
      ended_at: timeIn('endedAt'),
    },
    page: ({ engine }, reach, request) => listings.executions(engine.store.sql, reach, request),
    view: executionView,
  }),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get an execution',
    access: 'viewer',
    params: byId,
    item: execution,
    read: async (call) => executionView(await seenExecution(call, call.params.id)),
  }),
  route({
    method: 'POST',
    url: URL,
    summary: 'Start an execution',
    access: 'user',
    body: newExecution,
    reply: execution,
    status: 201,
    async handle(call) {
      const { body } = call
      const deployment = await workableDeployment(call, body.deployment_id)
      const request = {
        workflow: body.workflow_id,
        parameters: body.parameters ?? {},
        allowCustomParameters: body.allow_custom_parameters,
        force: body.force,
        queue: body.queue,
        dryRun: body.dry_run,
      }
      return executionView(await start(call, deployment, request))
    },
  }),
  route({
    method: 'POST',
    url: `${URL}/:id`,
    summary: 'Cancel or resume an execution',
    access: 'user',
    params: byId,
    body: z.object({ action: executionAction }),
    reply: execution,
    async handle(call) {
      const { engine, caller, params, body } = call
      const before = changeable(caller, await seenExecution(call, params.id))
      const { status, error, endedAt } = await actOnExecution(
        engine,
        await getExecution(engine, caller.tenant, params.id),
        body.action,
      )
      return executionView({ ...before, status, error, endedAt })
    },
  }),
]
