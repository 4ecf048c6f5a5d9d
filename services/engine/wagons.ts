import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Wagon, WagonNeeds } from '../../plugins/sdk/index.ts'
import { uploadAdvice } from '../dsl/index.ts'
import { unpack } from '../packages/index.ts'
import { blobs, blueprints, type DeploymentRecord, lockEntries, plugins } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { packageRoot } from './package-cache.ts'
import { newestAmong } from './plugin-versions.ts'
import { reachOf } from './reach.ts'
import { Refusal } from './refusal.ts'
import { withScratch } from './scratch.ts'

/** A wagon, as a lock has it. */
type Locked = WagonNeeds & { version: string; digest: string }

const entryOf = (name: string, version = ''): string => `wagon/${name}/${version}`.replace(/\/$/, '')

export function needsOf({ details, platform }: plugins.PluginRecord): WagonNeeds {
  const { supported_python_versions: pythons, wheels, isDefinitionOnly } = JSON.parse(details)
  return { pythons, platform, wheels: isDefinitionOnly ? [] : wheels }
}

/** A plugin's YAML may state another version than its wagon, so the one that was imported counts too. */
export async function findWagon(
  { store: { sql } }: Engine,
  { uid, tenant, createdBy, blueprint }: DeploymentRecord,
  name: string,
  version?: string,
): Promise<Locked | undefined> {
  const locked = await lockEntries.find(sql, uid, entryOf(name, version))
  if (locked) return locked as Locked
  const reach = await reachOf(sql, { tenant, user: createdBy })
  const records = (await plugins.named(sql, reach, name)).filter((record) => needsOf(record).wheels.length > 0)
  const imports = await blueprints.imports(sql, blueprint)
  const imported = records.filter(({ definition }) => imports.some(({ text }) => text === definition))
  const record = newestAmong(imported, version) ?? newestAmong(records, version) ?? newestAmong(imported, undefined)
  return record && { version: record.version, digest: record.digest, ...needsOf(record) }
}

/** The deployment holds it from its first use on, so that deleting the plugin strands no uninstall. */
export async function lockWagon(
  engine: Engine,
  record: DeploymentRecord,
  name: string,
  version?: string,
): Promise<Wagon> {
  const { store, clock } = engine
  const entry = entryOf(name, version)
  async function pin(): Promise<unknown> {
    const found = await findWagon(engine, record, name, version)
    return store.transaction(async (tx) => {
      const hold = found && { holder: record.uid, digest: found.digest, createdAt: clock.now() }
      if (hold && (await blobs.addHold(tx, hold))) return lockEntries.pin(tx, record.uid, entry, found)
      throw new Refusal('deployment_plugin_not_found', `It ${uploadAdvice(name, version)}`)
    })
  }
  const locked = ((await lockEntries.find(store.sql, record.uid, entry)) ?? (await pin())) as Locked
  return {
    ...locked,
    withWheels: (work) =>
      withScratch(engine, async (scratch) => {
        const root = await packageRoot(engine, locked.digest)
        const inner = (await readdir(root)).find((file) => file.endsWith('.wgn'))
        const folder = join(inner ? await unpack(join(root, inner), join(scratch, 'wagon')) : root, 'wheels')
        return work((await readdir(folder)).filter((file) => file.endsWith('.whl')).map((file) => join(folder, file)))
      }),
  }
}
