import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Wagon, WagonNeeds } from '../../plugins/sdk/index.ts'
import { type Abilities, uploadAdvice } from '../dsl/index.ts'
import { unpack } from '../packages/index.ts'
import { blobs, blueprints, type DeploymentRecord, lockEntries, plugins, type Reach } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { packageRoot } from './package-cache.ts'
import { newestAmong } from './plugin-versions.ts'
import { reachOf } from './reach.ts'
import { Refusal } from './refusal.ts'
import { withScratch } from './scratch.ts'

/** A wagon, as a lock has it. */
type Locked = WagonNeeds & { version: string; digest: string }

/** Whose wagons count: a blueprint's, as someone sees them. */
export type Seeker = { reach: Reach; blueprint?: string | undefined; deployment?: string | undefined }

const entryOf = (name: string, version = ''): string => `wagon/${name}/${version}`.replace(/\/$/, '')

export function needsOf({ details, platform }: plugins.PluginRecord): WagonNeeds {
  const { supported_python_versions: pythons, wheels, isDefinitionOnly } = JSON.parse(details)
  return { pythons, platform, wheels: isDefinitionOnly ? [] : wheels }
}

export async function seekerOf({ store }: Engine, record: DeploymentRecord): Promise<Seeker> {
  const reach = await reachOf(store.sql, { tenant: record.tenant, user: record.createdBy })
  return { reach, blueprint: record.blueprint, deployment: record.uid }
}

/** A plugin's YAML may state another version than its wagon, so the one that was imported counts too. */
async function find(
  { store: { sql } }: Engine,
  seeker: Seeker,
  name: string,
  version?: string,
): Promise<Locked | undefined> {
  const locked = seeker.deployment && (await lockEntries.find(sql, seeker.deployment, entryOf(name, version)))
  if (locked) return locked as Locked
  const records = (await plugins.named(sql, seeker.reach, name)).filter((record) => needsOf(record).wheels.length > 0)
  const imports = seeker.blueprint ? await blueprints.imports(sql, seeker.blueprint) : []
  const imported = records.filter(({ definition }) => imports.some(({ text }) => text === definition))
  const record = newestAmong(imported, version) ?? newestAmong(records, version) ?? newestAmong(imported, undefined)
  return record && { version: record.version, digest: record.digest, ...needsOf(record) }
}

export function abilitiesOf(engine: Engine, seeker: () => Promise<Seeker>): Abilities {
  return {
    isBuiltIn: async (plugin, task) => Object.hasOwn((await engine.plugins.load(plugin))?.operations ?? {}, task),
    wagonFault: async (name, version) =>
      (await find(engine, await seeker(), name, version)) ? undefined : uploadAdvice(name, version),
  }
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
    const found = await find(engine, await seekerOf(engine, record), name, version)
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
