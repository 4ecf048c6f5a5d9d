import { z } from 'zod'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { byId, flag, itemsOf, newVisibility, text } from '../../client/schemas/common.ts'
import { builtInPlugin, plugin, pluginParts, pluginResolution } from '../../client/schemas/plugins.ts'
import { isImported } from '../../engine/blueprints.ts'
import { newestAmong } from '../../engine/plugin-versions.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import { blobs, plugins } from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { changeable, refuseGlobal, seen } from '../access/ownership.ts'
import { OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, listRoute } from '../http/reads.ts'
import { type Call, checked, type Route, route } from '../http/route.ts'
import { obtain, withUpload } from '../http/uploads.ts'
import { admit } from '../plugins/admit.ts'
import { packParts } from '../plugins/parts.ts'
import { readWagon } from '../plugins/wagon.ts'
import { pluginView } from '../views/plugins.ts'
import { downloadRoute } from './downloads.ts'

const URL = `${CLOUDIFY_API}/plugins`

async function seenPlugin({ engine, caller, params: { id } }: Call<{ id: string }>): Promise<plugins.PluginRecord> {
  return seen(caller, await plugins.find(engine.store.sql, id), 'Plugin', id)
}

export const pluginRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: 'List uploaded plugins',
    access: 'viewer',
    item: plugin,
    columns: {
      _search: 'name',
      id: 'id',
      package_name: 'name',
      package_version: 'version',
      supported_platform: 'platform',
      uploaded_at: timeIn('createdAt'),
      ...OWNER_COLUMNS,
    },
    page: ({ engine }, reach, request) => plugins.page(engine.store.sql, reach, request),
    view: pluginView,
  }),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get a plugin',
    access: 'viewer',
    params: byId,
    item: plugin,
    read: async (call) => pluginView(await seenPlugin(call), call),
  }),
  downloadRoute(`${URL}/:id/archive`, "Download a plugin's archive", seenPlugin),
  route({
    method: 'POST',
    url: URL,
    summary: 'Upload a plugin',
    access: 'admin',
    query: z.object({
      visibility: newVisibility,
      title: text.optional(),
      plugin_archive_url: z.url().optional(),
      types_only: flag,
    }),
    upload: {},
    reply: plugin,
    status: 201,
    async handle(call) {
      refuseGlobal(call.caller, call.query.visibility)
      return withUpload(call, async (received) => {
        await obtain(call, received, call.query.plugin_archive_url, 'invalid_plugin_error')
        return admit(call, await readWagon(received.file, received.scratch), call.query)
      })
    },
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/plugins`,
    summary: 'Upload a wagon and its YAML, apart',
    access: 'admin',
    upload: { form: pluginParts },
    reply: plugin,
    status: 201,
    handle: (call) =>
      withUpload(call, async (received) => {
        const parts = checked(pluginParts, received.fields)
        refuseGlobal(call.caller, parts.visibility)
        return admit(call, await readWagon(await packParts(call, received, parts), received.scratch), parts)
      }),
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/plugin-resolution`,
    summary: 'Get the plugin that an import would resolve to',
    access: 'viewer',
    query: z.object({ name: text, versions: text.optional() }),
    reply: pluginResolution,
    async handle(call) {
      const { name, versions } = call.query
      const records = await plugins.named(call.engine.store.sql, reachOf(call.caller), name)
      const record = found(newestAmong(records, versions), 'Plugin', name)
      return { ...pluginView(record, call), definition: record.definition }
    },
  }),
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/built-in-plugins`,
    summary: 'List the built-in plugins',
    access: 'viewer',
    reply: itemsOf(builtInPlugin),
    handle: async ({ manager }) => ({
      items: manager.builtInPlugins.map(({ name, description, replaces }) => ({ name, description, replaces })),
    }),
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Delete a plugin',
    access: 'admin',
    params: byId,
    body: z.object({ force: flag }),
    reply: plugin,
    async handle(call) {
      const { engine, caller, body } = call
      const record = changeable(caller, await seenPlugin(call))
      if (!body.force && (await isImported(engine, record, `plugin:${record.name}`))) {
        throw new Refusal(
          'plugin_in_use',
          `A blueprint imports ${record.name}. Delete that first, or force the deletion.`,
        )
      }
      await engine.store.transaction(async (tx) => {
        await plugins.remove(tx, record.id)
        await blobs.release(tx, record.id)
      })
      return pluginView(record, call)
    },
  }),
]
