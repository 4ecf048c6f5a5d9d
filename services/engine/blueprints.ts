import { join } from 'node:path'
import { type Blueprint, BlueprintError, type Problem } from '../dsl/index.ts'
import { PackageError, type ReadPackage, readPackage, unpack } from '../packages/index.ts'
import { type BlueprintRecord, blobs, blueprints, deployments, type Visibility } from '../store/index.ts'
import type { Caller, Engine } from './engine.ts'
import { forgetPackage, packageRoot, withScratch } from './package-cache.ts'
import { newKey } from './random.ts'
import { found, Refusal } from './refusal.ts'

/** An archive on this computer's disk. */
export type Archive = { file: string; mainFile: string | undefined; signal: AbortSignal }

export async function getBlueprint(engine: Engine, tenant: string, id: string): Promise<BlueprintRecord> {
  return found(await blueprints.find(engine.store.sql, tenant, id), 'Blueprint', id)
}

export const modelOf = (engine: Engine, uid: string): Promise<Blueprint> => blueprints.model(engine.store.sql, uid)

/** Unpacks and parses a package, and stores nothing. */
export function readArchive(engine: Engine, tenant: string, { file, mainFile, signal }: Archive): Promise<ReadPackage> {
  const { store, settings } = engine
  return withScratch(engine, async (scratch) => {
    try {
      return await readPackage(await unpack(file, join(scratch, 'package')), mainFile, {
        importMap: settings.importMap,
        allow: settings.fetchAllow,
        signal,
        async blueprint(id) {
          const record = await blueprints.find(store.sql, tenant, id)
          if (!record) return undefined
          const imports = await blueprints.imports(store.sql, record.uid)
          return { rootDir: await packageRoot(engine, record.digest), mainFile: record.mainFile, imports }
        },
      })
    } catch (error) {
      const isUsers = error instanceof BlueprintError || error instanceof PackageError
      throw isUsers ? new Refusal('invalid_blueprint_error', error.message) : error
    }
  })
}

const taken = (id: string): Refusal =>
  new Refusal('conflict_error', `Blueprint '${id}' exists already. Choose another id, or delete that one first.`)

export async function refuseTakenId(engine: Engine, tenant: string, id: string): Promise<void> {
  if (await blueprints.find(engine.store.sql, tenant, id)) throw taken(id)
}

export async function uploadBlueprint(
  engine: Engine,
  caller: Caller,
  upload: Archive & { id: string; visibility: Visibility },
): Promise<{ record: BlueprintRecord; warnings: Problem[] }> {
  const { store, clock } = engine
  const { blueprint, mainFile, imports, warnings } = await readArchive(engine, caller.tenant, upload)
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
      if (!(await blueprints.insert(tx, record, { model: blueprint, imports }))) throw taken(record.id)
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
      const ids = users.map((deployment) => deployment.id).join(', ')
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
