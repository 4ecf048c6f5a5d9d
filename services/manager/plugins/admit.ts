import { randomUUID } from 'node:crypto'
import type { UploadedPlugin } from '../../client/index.ts'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import { blobs, plugins, type Visibility } from '../../store/index.ts'
import { type Call, signalOf } from '../http/route.ts'
import { type Details, pluginView, replacementOf } from '../views/plugins.ts'
import type { Wagon } from './wagon.ts'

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

export async function admit(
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
