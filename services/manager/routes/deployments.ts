import { z } from 'zod'
import type { Deployment } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { byId, flag, mapping, newLabels, text, visibility } from '../../client/schemas/common.ts'
import { deployment, lockFindings, newDeployment } from '../../client/schemas/deployments.ts'
import { createDeployment, deleteDeployment, evaluateOutputs } from '../../engine/deployments.ts'
import { lockOf, outdated } from '../../engine/lock/index.ts'
import { isPredecessor } from '../../engine/predecessor.ts'
import { found } from '../../engine/refusal.ts'
import { type DeploymentRecord, deployments, labels } from '../../store/index.ts'
import {
  refuseGlobal,
  refuseVisibility,
  seenBlueprint,
  seenDeployment,
  widen,
  workableDeployment,
} from '../access/ownership.ts'
import { refuseMissingSecrets } from '../access/secrets.ts'
import { OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { deploymentReadRoute, getRoute, type Listing, listRoute, searchRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { findingsView } from '../views/changes.ts'
import { deploymentView } from '../views/deployments.ts'

const URL = `${CLOUDIFY_API}/deployments`

const shown = async ({ engine }: Call, record: DeploymentRecord): Promise<Deployment> =>
  found(await deploymentView(engine, record), 'Deployment', record.id)

const listing: Listing<DeploymentRecord, Deployment> = {
  url: URL,
  summary: 'List deployments',
  access: 'viewer',
  item: deployment,
  columns: {
    _search: 'id',
    _search_name: 'displayName',
    id: 'id',
    display_name: 'displayName',
    blueprint_id: 'blueprintId',
    created_at: timeIn('createdAt'),
    updated_at: timeIn('updatedAt'),
    ...OWNER_COLUMNS,
  },
  page: ({ engine }, reach, request) => deployments.page(engine.store.sql, reach, request),
  view: (record, { engine }) => deploymentView(engine, record),
}

export const deploymentRoutes: Route[] = [
  listRoute(listing),
  searchRoute(listing),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get a deployment',
    access: 'viewer',
    params: byId,
    item: deployment,
    read: async (call) => shown(call, await seenDeployment(call, call.params.id)),
  }),
  ...(['outputs', 'capabilities'] as const).map((section) =>
    deploymentReadRoute({
      url: `${URL}/:id/${section}`,
      summary: `Evaluate a deployment's ${section}`,
      reply: z.object({ deployment_id: z.string(), outputs: mapping.optional(), capabilities: mapping.optional() }),
      read: async (engine, record) => ({
        deployment_id: record.id,
        [section]: await evaluateOutputs(engine, record, section),
      }),
    }),
  ),
  deploymentReadRoute({
    url: `${SLIPWAY_API}/deployments/:id/lock`,
    summary: 'Get every version that a deployment resolved',
    reply: mapping,
    read: lockOf,
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/deployments/:id/outdated`,
    summary: "Get what has moved upstream of a deployment's lock",
    access: 'user',
    params: byId,
    reply: lockFindings,
    handle: async (call) => findingsView(await outdated(call.engine, await workableDeployment(call, call.params.id))),
  }),
  route({
    method: 'PUT',
    url: `${URL}/:id`,
    summary: 'Create a deployment',
    access: 'user',
    params: byId,
    body: newDeployment,
    reply: deployment,
    status: 201,
    async handle(call) {
      const { engine, caller, params, body } = call
      refuseGlobal(caller, body.visibility)
      const record = await createDeployment(engine, caller, {
        id: params.id,
        blueprintId: (await seenBlueprint(call, body.blueprint_id)).id,
        inputs: body.inputs ?? {},
        visibility: body.visibility,
        displayName: body.display_name ?? undefined,
        labels: body.labels ?? [],
        // Nobody is sent to gather the secrets of a blueprint that will not be installed.
        vet: (plan) => refuseMissingSecrets(call, isPredecessor(plan) ? [] : plan.secrets),
      })
      return shown(call, record)
    },
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:id`,
    summary: "Change a deployment's labels or display name",
    access: 'user',
    params: byId,
    body: z.object({ labels: newLabels.nullish(), display_name: text.min(1).nullish() }),
    reply: deployment,
    async handle(call) {
      const { engine, caller, params, body } = call
      const record = await workableDeployment(call, params.id)
      const change = { displayName: body.display_name ?? record.displayName, updatedAt: engine.clock.now() }
      await engine.store.transaction(async (tx) => {
        await deployments.amend(tx, record.uid, change)
        if (body.labels)
          await labels.replace(tx, record.uid, body.labels, { createdBy: caller.user, createdAt: change.updatedAt })
      })
      return shown(call, { ...record, ...change })
    },
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:id/set-visibility`,
    summary: "Widen a deployment's visibility",
    access: 'user',
    params: byId,
    body: z.object({ visibility }),
    reply: deployment,
    async handle(call) {
      const record = await workableDeployment(call, call.params.id)
      const change = { ...call.body, updatedAt: call.engine.clock.now() }
      refuseVisibility(call.caller, record, change.visibility)
      await widen(call.engine, record.id, (tx) => deployments.amend(tx, record.uid, change))
      return shown(call, { ...record, ...change })
    },
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Delete a deployment',
    access: 'user',
    params: byId,
    query: z.object({ force: flag }),
    reply: deployment,
    async handle(call) {
      const record = await workableDeployment(call, call.params.id)
      const view = await shown(call, record)
      await deleteDeployment(call.engine, record, call.query.force)
      // Its providers' tokens went with it, and must not open a new deployment of the same id.
      call.manager.authenticator.accountsChanged()
      return view
    },
  }),
]
