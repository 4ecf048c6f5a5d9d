import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { UploadedPlugin } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { builtInPlugin, plugin, pluginParts, pluginResolution } from '../../client/schemas/blueprints.ts'
import { byId, flag, newVisibility, text } from '../../client/schemas/common.ts'
import { isImported } from '../../engine/blueprints.ts'
import type { Engine } from '../../engine/engine.ts'
import { newestAmong } from '../../engine/plugin-versions.ts'
import { found, Refusal } from '../../engine/refusal.ts'
import { needsOf } from '../../engine/wagons.ts'
import { blobs, plugins, type Visibility } from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { changeable, refuseGlobal, seen } from '../access/ownership.ts'
import { OWNER_COLUMNS, timeIn } from '../http/list-query.ts'
import { getRoute, iso, listRoute, ownership } from '../http/reads.ts'
import { type Call, checked, type Route, route, signalOf } from '../http/route.ts'
import { obtain, withUpload } from '../http/uploads.ts'
import { packParts } from '../plugin-parts.ts'
import { readWagon, type Wagon } from '../wagon.ts'
import { downloadRoute } from './downloads.ts'

const URL = `${CLOUDIFY_API}/plugins`

type Details = Wagon['manifest'] & { title: string; isDefinitionOnly?: boolean }

function replacementOf(name: string, { manager }: Call): string | null {
  // Python takes these spellings for one name.
  const spelt = name.toLowerCase().replaceAll('_', '-')
  return manager.builtInPlugins.find(({ replaces }) => replaces.includes(spelt))?.name ?? null
}

function pluginView(record: plugins.PluginRecord, call: Call): UploadedPlugin {
  const details: Details = JSON.parse(record.details)
  return {
    id: record.id,
    title: details.title,
    package_name: record.name,
    package_version: record.version,
    archive_name: details.archive_name,
    supported_platform: record.platform,
    supported_py_versions: details.supported_python_versions,
    ...details.build_server_os_properties,
    wheels: details.wheels,
    yaml_url_path: `plugin:${record.name}?version=${record.version}`,
    installation_state: [],
    is_runnable: details.main !== undefined || needsOf(record).wheels.length > 0,
    replaced_by: replacementOf(record.name, call),
    uploaded_at: iso(record.createdAt),
    ...ownership(record),
  }
}

async function seenPlugin({ engine, caller, params: { id } }: Call<{ id: string }>): Promise<plugins.PluginRecord> {
  return seen(caller, await plugins.find(engine.store.sql, id), 'Plugin', id)
}

async function keep({ store }: Engine, record: plugins.PluginRecord, file: string): Promise<void> {
  // Should the manager stop in between, housekeeping collects the chunks.
  await blobs.putFile(store, file, { holder: record.id, digest: record.digest, createdAt: record.createdAt })
  if (await store.transaction((tx) => plugins.insert(tx, record))) return
  await store.transaction((tx) => blobs.release(tx, record.id))
  throw new Refusal('conflict_error', `Plugin ${record.name} ${record.version} exists already. Delete that one first.`)
}

async function refuseMisfit(call: Call, manifest: Wagon['manifest']): Promise<void> {
  const { package_name: name, package_version: version, supported_python_versions: pythons, wheels } = manifest
  const needs = { pythons, wheels, platform: manifest.supported_platform ?? 'any' }
  const fault = await (await call.engine.plugins.load('wagon'))?.wagons?.faultOf(needs, signalOf(call))
  if (!fault) return
  const builtIn = replacementOf(name, call)
  const hint = builtIn ? ` The built-in plugin ${builtIn} does its job, and needs no upload.` : ''
  throw new Refusal(
    'invalid_plugin_error',
    `The wagon of ${name} ${version} cannot run on this manager. ${fault}\nTo have only its node types, upload it with --types-only.${hint}`,
  )
}

async function admit(
  call: Call,
  { manifest, definition, archive }: Wagon,
  given: { title?: string | undefined; visibility: Visibility; types_only: boolean },
): Promise<UploadedPlugin> {
  const { engine, caller } = call
  const { title = manifest.package_name, visibility, types_only: isDefinitionOnly } = given
  if (!isDefinitionOnly && manifest.wheels.length > 0) await refuseMisfit(call, manifest)
  if (manifest.main && (await engine.plugins.load(manifest.package_name))) {
    throw new Refusal('conflict_error', `${manifest.package_name} is built in. Give slipway.iaas another name.`)
  }
  const record = {
    id: randomUUID(),
    tenant: caller.tenant,
    name: manifest.package_name,
    version: manifest.package_version,
    platform: manifest.supported_platform ?? 'any',
    digest: await blobs.digestOfFile(archive),
    definition,
    details: JSON.stringify({ ...manifest, title, isDefinitionOnly } satisfies Details),
    visibility,
    createdBy: caller.user,
    createdAt: engine.clock.now(),
  }
  await keep(engine, record, archive)
  return pluginView(record, call)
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
    reply: z.object({ items: z.array(builtInPlugin) }),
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
