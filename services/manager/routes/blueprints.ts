import { z } from 'zod'
import type { Blueprint } from '../../client/index.ts'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { blueprint, uploadedBlueprint, uploadParams } from '../../client/schemas/blueprints.ts'
import { byId, flag, name, newLabels, visibility } from '../../client/schemas/common.ts'
import { deleteBlueprint, isImported, refuseTakenId, uploadBlueprint } from '../../engine/blueprints.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import { type BlueprintRecord, blueprints, labels } from '../../store/index.ts'
import { changeable, refuseGlobal, refuseVisibility, seenBlueprint, widen } from '../access/ownership.ts'
import { OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, type Listing, listRoute, searchRoute } from '../http/reads.ts'
import { type Call, checked, type Route, route } from '../http/route.ts'
import { withUpload } from '../http/uploads.ts'
import { archiveOf } from '../package-source.ts'
import { blueprintView, warningsOf } from '../views/blueprints.ts'
import { downloadRoute } from './downloads.ts'

const URL = `${CLOUDIFY_API}/blueprints`

const shown = async ({ engine }: Call, record: BlueprintRecord): Promise<Blueprint> =>
  found(await blueprintView(engine, record), 'Blueprint', record.id)

const listing: Listing<BlueprintRecord, Blueprint> = {
  url: URL,
  summary: 'List blueprints',
  access: 'viewer',
  item: blueprint,
  columns: {
    _search: 'id',
    id: 'id',
    main_file_name: 'mainFile',
    description: 'description',
    digest: 'digest',
    created_at: timeIn('createdAt'),
    updated_at: timeIn('createdAt'),
    ...OWNER_COLUMNS,
  },
  page: ({ engine }, reach, request) => blueprints.page(engine.store.sql, reach, request),
  view: (record, { engine }) => blueprintView(engine, record),
}

export const blueprintRoutes: Route[] = [
  listRoute(listing),
  searchRoute(listing),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get a blueprint',
    access: 'viewer',
    params: byId,
    item: blueprint,
    read: async (call) => shown(call, await seenBlueprint(call, call.params.id)),
  }),
  downloadRoute(`${URL}/:id/archive`, "Download a blueprint's package", (call) => seenBlueprint(call, call.params.id)),
  route({
    method: 'PUT',
    url: `${URL}/:id`,
    summary: 'Upload a blueprint',
    access: 'user',
    params: z.object({ id: name }),
    query: uploadParams,
    upload: { form: uploadParams },
    reply: uploadedBlueprint,
    status: 201,
    async handle(call) {
      const { engine, caller, params } = call
      await refuseTakenId(engine, caller.tenant, params.id)
      return withUpload(call, async (received) => {
        const fields = checked(uploadParams, received.fields)
        refuseGlobal(caller, fields.visibility)
        const archive = await archiveOf(call, received, fields)
        const upload = { ...archive, id: params.id, visibility: fields.visibility, labels: fields.labels ?? [] }
        const { record, warnings } = await uploadBlueprint(engine, caller, upload)
        return { ...(await shown(call, record)), warnings: warningsOf(warnings) }
      })
    },
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:id`,
    summary: "Replace a blueprint's labels",
    access: 'user',
    params: byId,
    body: z.object({ labels: newLabels }),
    reply: blueprint,
    async handle(call) {
      const { engine, caller, params, body } = call
      const record = changeable(caller, await seenBlueprint(call, params.id))
      const stamp = { createdBy: caller.user, createdAt: engine.clock.now() }
      await engine.store.transaction((tx) => labels.replace(tx, record.uid, body.labels, stamp))
      return shown(call, record)
    },
  }),
  route({
    method: 'PATCH',
    url: `${URL}/:id/set-visibility`,
    summary: "Widen a blueprint's visibility",
    access: 'user',
    params: byId,
    body: z.object({ visibility }),
    reply: blueprint,
    async handle(call) {
      const { engine, caller, params, body } = call
      const record = changeable(caller, await seenBlueprint(call, params.id))
      refuseVisibility(caller, record, body.visibility)
      await widen(engine, params.id, (tx) => blueprints.setVisibility(tx, record.uid, body.visibility))
      return shown(call, { ...record, ...body })
    },
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Delete a blueprint',
    access: 'user',
    params: byId,
    query: z.object({ force: flag }),
    reply: blueprint,
    async handle(call) {
      const { engine, caller, params, query } = call
      const record = changeable(caller, await seenBlueprint(call, params.id))
      if (!query.force && (await isImported(engine, record, `blueprint:${record.id}`))) {
        throw new Refusal(
          'blueprint_in_use',
          `Another blueprint imports '${record.id}'. Delete that one first, or force the deletion.`,
        )
      }
      const view = await shown(call, record)
      await deleteBlueprint(engine, record)
      return view
    },
  }),
]
