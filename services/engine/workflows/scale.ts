import { z } from 'zod'
import { BlueprintError, countOf, type Instance, type Rescaled, rescale } from '../../dsl/index.ts'
import type { Deployment } from '../deployment.ts'
import { Refusal } from '../refusal.ts'
import { type Consent, refuseHazards } from './hazards.ts'
import { flag, integer, names, text } from './parameters.ts'
import { bringUp, takeDown } from './transition.ts'
import { defineWorkflow, failureMessage, mustSucceed, type Run, type Situation, WorkflowFailure } from './workflow.ts'

const parameters = z.object({
  scalable_entity_name: text,
  delta: integer.default(1),
  scale_compute: flag(false),
  include_instances: names,
  exclude_instances: names,
  ignore_failure: flag(false),
  rollback_if_failed: flag(true),
  abort_started: flag(false),
  delete_volumes: flag(false),
})

type Parameters = z.infer<typeof parameters>

const idsOf = (instances: Instance[]): Set<string> => new Set(instances.map(({ id }) => id))

const consentOf = (given: Parameters): Consent => ({ named: new Set(), deleteVolumes: given.delete_volumes })

function refuse(message: string): never {
  throw new Refusal('illegal_execution_parameters_error', message)
}

function refuseBadChoice(deployment: Deployment, given: Parameters): void {
  const { include_instances: include, exclude_instances: exclude } = given
  if (include.length + exclude.length === 0) return
  if (given.delta > 0 || given.scale_compute)
    refuse('Instances can be included or excluded only when scaling in, without scale_compute.')
  const groups = new Set(deployment.instances.flatMap(({ placement }) => placement.scalingGroups.map(({ id }) => id)))
  const unknown = [...include, ...exclude].filter((id) => !deployment.findInstance(id) && !groups.has(id))
  if (unknown.length > 0) refuse(`There is no instance named ${unknown.join(', ')}.`)
  const both = include.filter((id) => exclude.includes(id))
  if (both.length > 0) refuse(`${both.join(', ')} cannot be both included and excluded.`)
}

function rescaled({ engine, deployment }: Situation, given: Parameters): Rescaled {
  const plan = deployment.toPlan()
  const asked = given.scalable_entity_name
  const isGroup = Object.hasOwn(plan.scalingGroups, asked)
  const name = (given.scale_compute && !isGroup && deployment.findNode(asked)?.hostId) || asked
  const current = countOf(plan, name) ?? refuse(`There is no node or scaling group named '${name}'.`)
  const count = current + given.delta
  if (count < 0) refuse(`'${name}' has ${current} instances, so it cannot lose ${-given.delta}.`)
  refuseBadChoice(deployment, given)

  const { include_instances: include, exclude_instances: exclude } = given
  try {
    const result = rescale(plan, plan.instances, { [name]: { count, include, exclude } }, engine.random)
    const isExcluded = ({ id, scalingGroups }: Instance): boolean =>
      [id, ...scalingGroups.map((group) => group.id)].some((own) => exclude.includes(own))
    if (result.removed.some(isExcluded)) refuse(`More instances are excluded than the ${count} that would remain.`)
    return result
  } catch (error) {
    throw error instanceof BlueprintError ? new Refusal('illegal_execution_parameters_error', error.message) : error
  }
}

export const scale = defineWorkflow({
  parameters,
  async preflight(situation, given) {
    const { removed } = rescaled(situation, given)
    refuseHazards(situation.deployment, await situation.liveResources(), idsOf(removed), consentOf(given))
  },
  async run(run, given) {
    if (given.delta === 0) return
    const { before, change } = await run.decide('plan', () => ({
      before: run.deployment.toPlan(),
      change: rescaled(run, given),
    }))
    const { unlinked, linked } = change
    const removed = idsOf(change.removed)
    mustSucceed(
      await takeDown(run, 'uninstall', {
        selection: removed,
        unlinked,
        consent: consentOf(given),
        ignoreFailure: given.ignore_failure,
      }),
    )
    await run.reshape('rescale', { plan: change.plan })

    const added = idsOf(change.added)
    const failure = failureMessage(await bringUp(run, 'install', { selection: added, linked }))
    if (failure === undefined) return
    if (!given.rollback_if_failed || given.delta < 0) throw new WorkflowFailure(failure)
    await undo(run, { added, linked, before }, failure)
  },
})

/** Removes all that a failed scale-out made, the instances that did start included. */
async function undo(
  run: Run,
  { added, linked, before }: { added: Set<string>; linked: Rescaled['linked']; before: Rescaled['plan'] },
  failure: string,
): Promise<never> {
  const undoing = failureMessage(
    await takeDown(run, 'undo', { selection: added, unlinked: linked, ignoreFailure: false }),
  )
  if (undoing !== undefined)
    throw new WorkflowFailure(`${failure}\nThe new instances could not all be removed again: ${undoing}`)
  await run.reshape('restore', { plan: before })
  throw new WorkflowFailure(`${failure}\nThe new instances were removed again.`)
}
