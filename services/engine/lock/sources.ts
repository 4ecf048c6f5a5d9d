import { hash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Defaults } from '../../dsl/index.ts'
import type { ReadPackage } from '../../packages/index.ts'
import { type BlueprintRecord, blobs, blueprints, lockEntries } from '../../store/index.ts'
import { modelOf, outlineOf, readAgain } from '../blueprints.ts'
import type { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { newKey } from '../random.ts'
import { found, Refusal } from '../refusal.ts'
import { newestUpload } from '../uploaded/index.ts'
import type { Findings, Move } from './survey.ts'

// The parts of a lock that no plugin resolves: a blueprint's imports, the built-in defaults, and uploaded plugins.

export const DEFAULTS = 'defaults'

export async function lockedDefaults({ store }: Engine, { record }: Deployment): Promise<Defaults> {
  return ((await lockEntries.find(store.sql, record.uid, DEFAULTS)) ?? {}) as Defaults
}

function moveOf(name: string, locked: Move['locked'] = null, upstream: Move['upstream'] = null): Move[] {
  return isDeepStrictEqual(locked, upstream) ? [] : [{ name, locked, upstream, movedBy: 'refresh', nodes: [] }]
}

/** `read` is there when the blueprint's package gives another blueprint today than it did. */
export async function surveyPackage(
  engine: Engine,
  deployment: Deployment,
  record: BlueprintRecord,
): Promise<Findings & { read?: ReadPackage }> {
  const read = await readAgain(engine, record).catch((error: unknown) => {
    if (error instanceof Refusal) return error
    throw error
  })
  if (read instanceof Refusal) return { moves: [], warnings: [`The imports stay as they are locked. ${read.message}`] }

  const digests = new Map(
    (await blueprints.imports(engine.store.sql, record.uid)).map((one) => [one.import, one.digest]),
  )
  const locked = await lockedDefaults(engine, deployment)
  const ofImports = read.imports.flatMap((one) => moveOf(`import/${one.import}`, digests.get(one.import), one.digest))
  const ofDefaults = Object.entries(read.blueprint.builtInDefaults?.byType ?? {}).flatMap(([type, defaults]) =>
    Object.keys(locked[type] ? defaults : {}).flatMap((name) =>
      moveOf(`${DEFAULTS}/${type}/${name}`, locked[type]?.[name], defaults[name]),
    ),
  )
  const isSame =
    ofImports.length === 0 && JSON.stringify(read.blueprint) === JSON.stringify(await modelOf(engine, record.uid))
  return { moves: [...ofImports, ...ofDefaults], warnings: [], ...(!isSame && { read }) }
}

/** A blueprint never changes, so the same package with other imports is stored beside it. Returns that one's uid. */
export function storeRevision(engine: Engine, original: BlueprintRecord, read: ReadPackage): Promise<string> {
  const { blueprint, imports } = read
  const content = hash('sha256', JSON.stringify([original.digest, blueprint, imports]))
  const id = `${original.id.replace(/-[\da-f]{12}$/, '')}-${content.slice(0, 12)}`
  const record = { ...original, id, uid: newKey(engine.random), createdAt: engine.clock.now() }
  return engine.store.transaction(async (tx) => {
    if (await blueprints.insert(tx, record, { outline: outlineOf(read), model: blueprint, imports })) {
      await blobs.addHold(tx, { holder: record.uid, digest: record.digest, createdAt: record.createdAt })
    }
    return found(await blueprints.find(tx, record.tenant, id), 'Blueprint', id).uid
  })
}

/** Unless it is a preview, the deployment holds each newer one from now on. */
export async function surveyUploads(engine: Engine, { record }: Deployment, isPreview: boolean): Promise<Move[]> {
  const { store, clock } = engine
  const moves: Move[] = []
  for (const [entry, locked] of Object.entries(await lockEntries.ofDeployment(store.sql, record.uid))) {
    const [, name, versions] = /^plugin\/([^/]+)(?:\/(.*))?$/.exec(entry) ?? []
    const newest = name ? await newestUpload(engine, record.tenant, name, versions) : undefined
    if (!newest || newest.digest === Object(locked).digest) continue
    moves.push(...moveOf(entry, locked, newest))
    const hold = { holder: record.uid, digest: newest.digest, createdAt: clock.now() }
    if (!isPreview) await store.transaction((tx) => blobs.addHold(tx, hold))
  }
  return moves
}
