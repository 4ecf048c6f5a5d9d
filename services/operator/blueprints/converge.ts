import {
  attributesOf,
  isOnNodePort,
  nameOf,
  ObjectProperties,
  type Readiness,
  readinessOf,
  referenceTo,
  wantedObject,
} from '../../../plugins/kit/kubernetes/index.ts'
import { validate } from '../../../plugins/kit/validate.ts'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { RuntimeInstance } from '../../dsl/index.ts'
import { messageOf, Outdated } from '../../provider/runtime/errors.ts'
import { nodesReadBy, type OperatedBlueprint } from '../project/blueprint.ts'
import type { Evaluation } from './evaluation.ts'
import type { Holdings } from './holdings.ts'

type Work = {
  blueprint: OperatedBlueprint
  evaluation: Evaluation
  holdings: Holdings
  /** Whether the manager's nodes, if there are any, are as the resource asks. */
  isManagerDone: boolean
  nodeAddress(): Promise<string | undefined>
}

export type Progress = {
  /** What is not ready, and why. */
  waits: Exclude<Readiness, { state: 'ready' }>[]
  /** What went wrong in a way that another try may mend. */
  errors: string[]
  /** The objects that are no longer wanted, and stay for their data. */
  kept: string[]
  /** Those whose nodes have been reached. */
  outputs: JsonObject
}

async function applyInstance(instance: RuntimeInstance, work: Work): Promise<Readiness> {
  const properties = validate(ObjectProperties, await work.evaluation.propertiesOf(instance), 'properties')
  const wanted = wantedObject(properties)
  if (!wanted) return { state: 'ready' }
  const object = await work.holdings.apply(wanted)
  instance.runtimeProperties = attributesOf(object, isOnNodePort(object) ? await work.nodeAddress() : undefined)
  const readiness = properties.wait ? readinessOf(object) : { state: 'ready' as const }
  if (readiness.state === 'ready') return readiness
  return { ...readiness, reason: `${nameOf(referenceTo(object))}: ${readiness.reason}` }
}

/** Applies each node whose needs are ready, and waits for nothing: a change to any of the objects calls it again. */
export async function converge(work: Work): Promise<Progress> {
  const { blueprint, evaluation, holdings } = work
  const progress: Progress = { waits: [], errors: [], kept: [], outputs: {} }
  const states = new Map<string, 'ready' | 'applied' | 'unreached'>()
  const stateOf = (id: string): string => states.get(id) ?? (work.isManagerDone ? 'ready' : 'unreached')

  async function carryOut({ id, type }: OperatedBlueprint['steps'][number]): Promise<'ready' | 'applied'> {
    const earlierWaits = progress.waits.length
    for (const instance of evaluation.instancesOf(id)) {
      if (type) {
        const readiness = await applyInstance(instance, work)
        if (readiness.state !== 'ready') progress.waits.push(readiness)
      } else instance.runtimeProperties = { value: (await evaluation.propertiesOf(instance)).value ?? null }
    }
    return progress.waits.length > earlierWaits ? 'applied' : 'ready'
  }
  const noting =
    (subject: string) =>
    (error: unknown): 'unreached' => {
      if (error instanceof Outdated) throw error
      progress.errors.push(`${subject}: ${messageOf(error)}`)
      return 'unreached'
    }

  for (const step of blueprint.steps) {
    const isFree = step.needs.every((id) => stateOf(id) === 'ready')
    states.set(step.id, isFree ? await carryOut(step).catch(noting(`Node '${step.id}'`)) : 'unreached')
  }
  // Only a whole pass knows all that is wanted.
  if (![...states.values()].includes('unreached')) {
    const types = blueprint.steps.flatMap(({ type }) => type ?? [])
    await holdings.prune(types).then((kept) => progress.kept.push(...kept), noting('Pruning'))
  }
  for (const [name, { value }] of Object.entries(evaluation.plan.outputs)) {
    if (nodesReadBy(value).some((id) => stateOf(id) === 'unreached')) continue
    await evaluation.output(value).then((result) => (progress.outputs[name] = result), noting(`Output '${name}'`))
  }
  return progress
}
