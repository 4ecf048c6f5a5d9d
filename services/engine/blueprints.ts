import { join } from 'node:path'
import type { Json } from '../../plugins/sdk/index.ts'
import type { Blueprint, Problem } from '../dsl/index.ts'
import { type ReadPackage, unpack } from '../packages/index.ts'
import {
  type BlueprintRecord,
  blobs,
  blueprints,
  deployments,
  type Label,
  labels,
  maySee,
  type Owned,
  plugins,
  type Visibility,
} from '../store/index.ts'
import type { Caller, Engine } from './engine.ts'
import { forgetPackage, packageRoot } from './package-cache.ts'
import { isUsersFault, parsePackage } from './parsing.ts'
import { newestAmong } from './plugin-versions.ts'
import { newKey } from './random.ts'
import { reachOf } from './reach.ts'
import { found, Refusal } from './refusal.ts'
import { withScratch } from './scratch.ts'
import { timeoutSignal } from './signals.ts'

const READ_AGAIN_MS = 5 * 60_000

/** An archive on this computer's disk. */
export type Archive = { file: string; mainFile: string | undefined; signal: AbortSignal }

export async function getBlueprint(engine: Engine, tenant: string, id: string): Promise<BlueprintRecord> {
  return found(await blueprints.find(engine.store.sql, tenant, id), 'Blueprint', id)
}

export const modelOf = (engine: Engine, uid: string): Promise<Blueprint> => blueprints.model(engine.store.sql, uid)

/** What a list shows of a blueprint, and what others must not delete from under it. */
export type Outline = Pick<Blueprint, 'inputs' | 'outputs' | 'metadata' | 'workflows' | 'groups'> & {
  imports: string[]
}

export function outlineOf({ blueprint, imports }: ReadPackage): Outline {
  const { inputs, outputs, metadata, workflows, groups, importedBlueprints } = blueprint
  const references = [
    ...Object.values(importedBlueprints).map((id) => `blueprint:${id}`),
    ...imports.flatMap((stored) => /^plugin:[^?]*/.exec(stored.import) ?? []),
  ]
  return { inputs, outputs, metadata, workflows, groups, imports: references }
}

/** Whether a blueprint that can see this blueprint or plugin imports it, as `blueprint:ID` or `plugin:NAME`. */
export async function isImported({ store: { sql } }: Engine, imported: Owned, reference: string): Promise<boolean> {
  for (const { uid, tenant } of await blueprints.mentioning(sql, JSON.stringify(reference))) {
    if (tenant !== imported.tenant && imported.visibility !== 'global') continue
    if ((await blueprints.outline<Outline>(sql, uid))?.imports.includes(reference)) return true
  }
  return false
}

type Unpacked = { root: () => Promise<string>; mainFile: string | undefined; signal: AbortSignal }

async function read(engine: Engine, caller: Caller, { root, mainFile, signal }: Unpacked): Promise<ReadPackage> {
  const { store, settings } = engine
  const reach = await reachOf(store.sql, caller)
  try {
    return await parsePackage(await root(), mainFile, {
      importMap: settings.importMap,
      allow: settings.fetchAllow,
      signal,
      plugin: async (name, versions) => newestAmong(await plugins.named(store.sql, reach, name), versions)?.definition,
      async blueprint(id) {
        const record = await blueprints.find(store.sql, caller.tenant, id)
        if (!record || !maySee(reach, record)) return undefined
        const imports = await blueprints.imports(store.sql, record.uid)
        return { rootDir: await packageRoot(engine, record.digest), mainFile: record.mainFile, imports }
      },
    })
  } catch (error) {
    throw isUsersFault(error) ? new Refusal('invalid_blueprint_error', error.message) : error
  }
}

/** Unpacks and parses a package, and stores nothing. */
export function readArchive(engine: Engine, caller: Caller, { file, ...archive }: Archive): Promise<ReadPackage> {
  return withScratch(engine, (scratch) =>
    read(engine, caller, { ...archive, root: () => unpack(file, join(scratch, 'package')) }),
  )
}

/** A stored package, with what its imports are today. */
export function readAgain(
  engine: Engine,
  { tenant, createdBy, digest, mainFile }: BlueprintRecord,
): Promise<ReadPackage> {
  const unpacked = { root: () => packageRoot(engine, digest), mainFile, signal: timeoutSignal(READ_AGAIN_MS) }
  return read(engine, { tenant, user: createdBy }, unpacked)
}

const taken = (id: string): Refusal =>
  new Refusal('conflict_error', `Blueprint '${id}' exists already. Choose another id, or delete that one first.`)

export async function refuseTakenId(engine: Engine, tenant: string, id: string): Promise<void> {
  if (await blueprints.find(engine.store.sql, tenant, id)) throw taken(id)
}

/** Declared labels, without those whose value only a running deployment knows. */
export function labelsIn(declared: Record<string, Json[]>): Label[] {
  return Object.entries(declared).flatMap(([key, values]) =>
    values.flatMap((value) => (typeof value === 'object' ? [] : [{ key, value: String(value) }])),
  )
}

export async function uploadBlueprint(
  engine: Engine,
  caller: Caller,
  upload: Archive & { id: string; visibility: Visibility; labels?: Label[] },
): Promise<{ record: BlueprintRecord; warnings: Problem[] }> {
  const { store, clock } = engine
  const parsed = await readArchive(engine, caller, upload)
  const { blueprint, mainFile, imports, warnings } = parsed
  const record: BlueprintRecord = {
    uid: newKey(engine.random),
    tenant: caller.tenant,
    id: upload.id,
    digest: await blobs.digestOfFile(upload.file),
    mainFile,
    description: blueprint.description ?? null,
    visibility: upload.visibility,
    createdBy: caller.user,
    createdAt: clock.now(),
  }
  try {
    await blobs.putFile(store, upload.file, { holder: record.uid, digest: record.digest, createdAt: clock.now() })
    upload.signal.throwIfAborted()
    await store.transaction(async (tx) => {
      if (!(await blueprints.insert(tx, record, { outline: outlineOf(parsed), model: blueprint, imports })))
        throw taken(record.id)
      await labels.add(tx, record.uid, [...labelsIn(blueprint.blueprintLabels), ...(upload.labels ?? [])], record)
    })
  } catch (error) {
    // Should this fail too, housekeeping collects the chunks. It may also have been the commit's reply that was lost.
    await store
      .transaction(async (tx) => {
        if ((await blueprints.find(tx, record.tenant, record.id))?.uid !== record.uid)
          await blobs.release(tx, record.uid)
      })
      .catch(() => {})
    throw error
  }
  return { record, warnings }
}

export async function deleteBlueprint(engine: Engine, record: BlueprintRecord): Promise<void> {
  const isLastOfItsPackage = await engine.store.transaction(async (tx) => {
    const users = await deployments.ofBlueprint(tx, record.uid)
    if (users.length > 0) {
      const ids = users.map(({ id, tenant }) => (tenant === record.tenant ? id : 'one in another tenant')).join(', ')
      throw new Refusal(
        'dependent_exists_error',
        `Blueprint '${record.id}' has deployments: ${ids}. Delete them first.`,
      )
    }
    await blueprints.remove(tx, record.uid)
    await blobs.release(tx, record.uid)
    return (await blobs.sizeOf(tx, record.digest)) === undefined
  })
  if (isLastOfItsPackage) await forgetPackage(engine, record.digest)
}
