import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { type Blueprint, type Defaults, withDefaultsOf } from '../../dsl/index.ts'
import type { BlueprintRecord } from '../../store/index.ts'
import { getBlueprint, modelOf } from '../blueprints.ts'
import { planOrRefuse } from '../deployments.ts'
import { DEFAULTS, lockedDefaults, storeRevision, surveyPackage, surveyUploads } from '../lock/sources.ts'
import { type Findings, type Move, surveyLock } from '../lock/survey.ts'
import { type Change, type Difference, difference, type InPlace } from './difference.ts'
import { flag, mapping, text } from './parameters.ts'
import type { Situation } from './workflow.ts'

/** Where an update leads. */
export const updateTarget = z.object({
  blueprint_id: text.optional(),
  inputs: mapping,
  /** Without it, an input that is not given keeps its value. With it, it takes its default, as in a first install. */
  reset_inputs: flag(false),
  /** Resolves anew what the lock holds. */
  refresh_lock: flag(false),
})

export type Target = { blueprint_id?: string | undefined; inputs: JsonObject; reset_inputs: boolean }

/** An update that an earlier release planned has nothing of the lock. */
export type Update = Difference & {
  /** A uid. */
  blueprint: string
  /** The entries to write. */
  lock?: JsonObject
} & Partial<Findings>

type Source = { model: Blueprint; defaults: Defaults }

/** The model as the deployment sees it, whichever release parsed it. */
export async function asLocked({ engine, deployment }: Situation, parsed: Blueprint): Promise<Source> {
  const precedent = {
    defaults: await lockedDefaults(engine, deployment),
    nodeOf: (id: string) => deployment.findNode(id),
  }
  const { blueprint: model, defaults } = withDefaultsOf(precedent, parsed)
  return { model, defaults }
}

export function differenceFrom(
  { engine, deployment }: Situation,
  model: Blueprint,
  inputs: JsonObject,
  inPlace?: InPlace,
): Difference {
  return difference(deployment, planOrRefuse(engine, model, inputs), engine.random, inPlace)
}

export function blueprintOf({ engine, deployment: { record } }: Situation, target: Target): Promise<BlueprintRecord> {
  return getBlueprint(engine, record.tenant, target.blueprint_id ?? record.blueprintId)
}

function inputsFor({ deployment }: Situation, model: Blueprint, target: Target): JsonObject {
  const kept = Object.entries(target.reset_inputs ? {} : deployment.plan.inputs).filter(
    ([name, value]) => value !== null && Object.hasOwn(model.inputs, name),
  )
  return { ...Object.fromEntries(kept), ...target.inputs }
}

/** What another blueprint or other inputs would do. All that is locked stays. */
export async function planUpdate(situation: Situation, target: Target, inPlace?: InPlace): Promise<Update> {
  const { uid } = await blueprintOf(situation, target)
  const { model, defaults } = await asLocked(situation, await modelOf(situation.engine, uid))
  const planned = differenceFrom(situation, model, inputsFor(situation, model, target), inPlace)
  return { blueprint: uid, lock: { [DEFAULTS]: defaults }, ...planned }
}

/** The same, with all that any refresh may move resolved anew. */
async function planRefresh(situation: Situation, target: Target, isPreview: boolean): Promise<Update> {
  const { engine, deployment } = situation
  const record = await blueprintOf(situation, target)
  const { read, ...ofPackage } = await surveyPackage(engine, deployment, record)
  const model = read?.blueprint ?? (await modelOf(engine, record.uid))
  const planned = differenceFrom(situation, model, inputsFor(situation, model, target))
  const ofNodes = await surveyLock(
    { engine, deployment, plan: planned.plan, isPreview },
    { asks: ({ movedBy }) => movedBy === 'refresh' },
  )
  const update = {
    ...planned,
    ...ofPackage,
    blueprint: read && !isPreview ? await storeRevision(engine, record, read) : record.uid,
    lock: { [DEFAULTS]: model.builtInDefaults?.byType ?? {} },
  }
  const ofUploads = await surveyUploads(engine, deployment, isPreview)
  return withMoves(situation, update, { ...ofNodes, moves: [...ofUploads, ...ofNodes.moves] })
}

/** Has an update move these entries, and update in place what is built from them. */
export function withMoves({ deployment }: Situation, update: Update, { moves, warnings }: Findings): Update {
  const changing = new Set(update.changes.map(({ instance }) => instance))
  const causesOf = (node: string): Move[] => moves.filter(({ nodes }) => nodes.includes(node))
  const updates = deployment.instances.flatMap((instance): Change[] => {
    const causes = changing.has(instance.id) ? [] : causesOf(instance.nodeId).map(({ name }) => name)
    const { id: node, type } = deployment.nodeOf(instance)
    const reason = `the lock moves for ${causes.join(', ')}`
    return causes.length > 0 ? [{ action: 'update', node, type, instance: instance.id, properties: [], reason }] : []
  })
  return {
    ...update,
    changes: [...update.changes, ...updates],
    lock: { ...update.lock, ...Object.fromEntries(moves.map(({ name, upstream }) => [name, upstream])) },
    moves: [...(update.moves ?? []), ...moves],
    warnings: [...(update.warnings ?? []), ...warnings],
  }
}

export function planOf(situation: Situation, given: z.infer<typeof updateTarget>, isPreview: boolean): Promise<Update> {
  return given.refresh_lock ? planRefresh(situation, given, isPreview) : planUpdate(situation, given)
}
