import { randomUUID } from 'node:crypto'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Change, Update } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { byId } from '../../client/schemas/common.ts'
import { newUpdate, update } from '../../client/schemas/deployments.ts'
import type { Engine } from '../../engine/engine.ts'
import { situationOf } from '../../engine/executions.ts'
import { found } from '../../engine/refusal.ts'
import { planOf } from '../../engine/workflows/update-plan.ts'
import { listings, updates } from '../../store/index.ts'
import { seenBlueprint, seenExecution, workableDeployment } from '../access/ownership.ts'
import { getRoute, listRoute } from '../http/reads.ts'
import { type Route, route } from '../http/route.ts'
import { iso } from '../times.ts'
import { plainly } from '../views/blueprints.ts'
import { changeView, findingsView } from '../views/changes.ts'
import { ownership } from '../views/ownership.ts'
import { EXECUTION_COLUMNS, start } from './executions.ts'

const URL = `${CLOUDIFY_API}/deployment-updates`

/** What an update set out to do. How it went is its execution's to say, whose id it shares. */
type Intent = Pick<
  Update,
  'old_blueprint_id' | 'new_blueprint_id' | 'old_inputs' | 'new_inputs' | 'changes' | 'moves' | 'warnings'
>

/** The changes as Cloudify tells them: by node, not by instance. */
function stepsOf(changes: Change[]): Update['steps'] {
  const steps = changes.flatMap(({ action, node, properties }) => {
    const ofNode = {
      action: { create: 'add', delete: 'remove', update: 'modify', replace: 'modify' }[action],
      entity_type: 'node',
      entity_id: ['nodes', node],
    }
    if (ofNode.action !== 'modify' || properties.length === 0) return [ofNode]
    return properties.map(({ property }) => ({
      action: 'modify',
      entity_type: 'property',
      entity_id: ['nodes', node, 'properties', property],
    }))
  })
  return [...new Map(steps.map((step) => [JSON.stringify(step), step])).values()]
}

const STATES: Record<string, Update['state']> = {
  terminated: 'successful',
  failed: 'failed',
  cancelled: 'failed',
  preview: 'preview',
}

type Outcome = Pick<
  listings.ListedExecution,
  'id' | 'deploymentId' | 'status' | 'createdAt' | 'createdBy' | 'tenant' | 'visibility'
>

function updateView(outcome: Outcome, intent: Intent): Update {
  const state = STATES[outcome.status] ?? 'updating'
  return {
    id: outcome.id,
    deployment_id: outcome.deploymentId,
    execution_id: state === 'preview' ? null : outcome.id,
    state,
    ...intent,
    steps: stepsOf(intent.changes),
    recursive_dependencies: {},
    created_at: iso(outcome.createdAt),
    ...ownership(outcome),
  }
}

async function storedView({ store }: Engine, execution: Outcome): Promise<Update | undefined> {
  const intent = await updates.find<Intent>(store.sql, execution.id)
  return intent && updateView(execution, intent)
}

export const updateRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List deployment updates',
    access: 'viewer',
    item: update,
    columns: EXECUTION_COLUMNS,
    page: ({ engine }, reach, request) => listings.executions(engine.store.sql, reach, request, 'updates'),
    view: (execution, { engine }) => storedView(engine, execution),
  }),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get a deployment update',
    access: 'viewer',
    params: byId,
    item: update,
    read: async (call) =>
      found(
        await storedView(call.engine, await seenExecution(call, call.params.id)),
        'Deployment update',
        call.params.id,
      ),
  }),
  route({
    method: 'POST',
    url: `${URL}/:id/update/initiate`,
    summary: 'Update a deployment, or preview that',
    access: 'user',
    params: byId,
    body: newUpdate,
    reply: update,
    async handle(call) {
      const { engine, caller, params } = call
      const { preview, force, workflow_id, install_first: _refused, ...options } = call.body
      const record = await workableDeployment(call, params.id)
      const given = {
        blueprint_id: options.blueprint_id ? (await seenBlueprint(call, options.blueprint_id)).id : record.blueprintId,
        inputs: options.inputs ?? {},
        reset_inputs: options.reset_inputs,
        refresh_lock: options.refresh_lock,
      }
      const situation = await situationOf(engine, record)
      const planned = await planOf(situation, given, true)
      const intent: Intent = {
        old_blueprint_id: record.blueprintId,
        new_blueprint_id: given.blueprint_id,
        old_inputs: plainly(situation.deployment.plan.inputs),
        new_inputs: plainly(planned.plan.inputs),
        changes: planned.changes.map(changeView),
        ...findingsView(planned),
      }
      if (preview) {
        const asked = { id: randomUUID(), status: 'preview', createdBy: caller.user, createdAt: engine.clock.now() }
        return updateView({ ...record, deploymentId: record.id, ...asked }, intent)
      }
      const parameters: JsonObject = { ...options, ...given, reinstall_list: options.reinstall_list ?? [] }
      const execution = await start(call, record, { workflow: workflow_id ?? 'update', parameters, force })
      await engine.store.transaction((tx) => updates.insert(tx, execution.id, intent))
      return updateView(execution, intent)
    },
  }),
]
