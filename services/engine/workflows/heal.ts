import { z } from 'zod'
import type { Deployment } from '../deployment.ts'
import { Refusal } from '../refusal.ts'
import { ignoringFailure, Steps } from './lifecycle.ts'
import { checkStatusSteps, forEach } from './operations.ts'
import { flag, text } from './parameters.ts'
import { everything, type Selection, select, withContents } from './selection.ts'
import { bringUp, takeDown } from './transition.ts'
import { defineWorkflow, mustSucceed, type Outcome, type Run } from './workflow.ts'

const parameters = z.object({
  node_instance_id: text.optional(),
  diagnose_value: z.json().optional(),
  check_status: flag(true),
  allow_reinstall: flag(true),
  force_reinstall: flag(false),
  ignore_failure: flag(true),
  delete_volumes: flag(false),
})

type Parameters = z.infer<typeof parameters>

/** An instance is healed with its host and all that is on it. */
function scopeOf(deployment: Deployment, id: string | undefined): Selection {
  if (id === undefined) return everything(deployment)
  select(deployment, { node_ids: [], node_instance_ids: [id], type_names: [] })
  return withContents(deployment, [deployment.instance(id).placement.hostId ?? id])
}

const failedInstances = ({ failures }: Outcome): Selection => new Set(failures.map(({ task }) => task.instance))

async function findUnhealthy(
  run: Run,
  scope: Selection,
  { node_instance_id, check_status }: Parameters,
): Promise<string[]> {
  const { deployment } = run
  if (check_status) await run.perform('check_status', () => forEach(deployment, scope, 'none', checkStatusSteps))
  return run.decide('diagnose', () =>
    [...scope].filter((id) => {
      const instance = deployment.instance(id)
      // With no way to ask it, an instance is ill only if a person pointed at it.
      if (checkStatusSteps(new Steps(deployment, instance), instance).length === 0)
        return node_instance_id !== undefined
      return Object(instance.systemProperties.status).ok !== true
    }),
  )
}

/** Returns the instances that are beyond healing in place. */
async function healInPlace(run: Run, unhealthy: string[]): Promise<Selection> {
  const { deployment } = run
  const canHeal = (id: string): boolean => new Steps(deployment, deployment.instance(id)).operation('heal').length > 0
  const hopeless = withContents(
    deployment,
    unhealthy.filter((id) => !canHeal(id)),
  )
  const patients = new Set(unhealthy.filter((id) => !hopeless.has(id)))
  const outcome = await run.perform('heal', () =>
    forEach(deployment, patients, 'targets-first', (steps) =>
      ignoringFailure(steps.operations(['preheal', 'heal', 'postheal'])),
    ),
  )
  return withContents(deployment, [...hopeless, ...failedInstances(outcome)])
}

export const heal = defineWorkflow({
  parameters,
  preflight: async ({ deployment }, given) => scopeOf(deployment, given.node_instance_id),
  async run(run, given) {
    const scope = scopeOf(run.deployment, given.node_instance_id)
    const selection = given.force_reinstall ? scope : await healInPlace(run, await findUnhealthy(run, scope, given))
    if (selection.size === 0) return
    if (!given.allow_reinstall && !given.force_reinstall) {
      throw new Refusal(
        'illegal_action_error',
        `Only a reinstall can heal ${[...selection].join(', ')}, and allow_reinstall is false.`,
      )
    }
    const consent = { named: new Set<string>(), deleteVolumes: given.delete_volumes }
    mustSucceed(await takeDown(run, 'uninstall', { selection, consent, ignoreFailure: given.ignore_failure }))
    mustSucceed(await bringUp(run, 'install', { selection }))
  },
})
