import { z } from 'zod'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { byId } from '../../client/schemas/common.ts'
import { execution, executionAction, newExecution } from '../../client/schemas/executions.ts'
import { actOnExecution } from '../../engine/execution-actions.ts'
import { type ExecutionRequest, getExecution, startExecution } from '../../engine/executions.ts'
import { type DeploymentRecord, listings } from '../../store/index.ts'
import { refuseOthersThings } from '../access/executions.ts'
import { changeable, seenExecution, workableDeployment } from '../access/ownership.ts'
import { type Columns, flagIn, OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, listRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { executionView } from '../views/executions.ts'

const URL = `${CLOUDIFY_API}/executions`

export const EXECUTION_COLUMNS: Columns = {
  _search: 'id',
  id: 'id',
  deployment_id: 'deploymentId',
  created_at: timeIn('createdAt'),
  ...OWNER_COLUMNS,
}

export async function start(
  call: Call,
  deployment: DeploymentRecord,
  request: ExecutionRequest,
): Promise<listings.ListedExecution> {
  await refuseOthersThings(call, deployment, request)
  const { id, status } = await startExecution(call.engine, call.caller.user, deployment, request)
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
