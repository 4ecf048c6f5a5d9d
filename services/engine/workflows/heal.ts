import { z } from 'zod'
import type { Deployment } from '../deployment.ts'
import { Refusal } from '../refusal.ts'
import { ignoringFailure, Steps } from './lifecycle.ts'
import { checkStatusSteps, forEach } from './operations.ts'
import { flag, text } from './parameters.ts'
import { everything, type Selection, select, withContents } from './selection.ts'
import { bringUp, takeDown } from './transition.ts'
import { defineWorkflow, mustSucceed, type Run, WorkflowFailure } from './workflow.ts'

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

/** `reinstall` is beyond healing in place. `failures` are those of the instances that must be left as they are. */
type Prognosis = { reinstall: string[]; failures: string[] }

async function healInPlace(run: Run, unhealthy: string[]): Promise<Prognosis> {
  const { deployment } = run
  const canHeal = (id: string): boolean => new Steps(deployment, deployment.instance(id)).operation('heal').length > 0
  const hopeless = withContents(
    deployment,
    unhealthy.filter((id) => !canHeal(id)),
  )
  const patients = new Set(unhealthy.filter((id) => !hopeless.has(id)))
  const { failures } = await run.perform('heal', () =>
    forEach(deployment, patients, 'targets-first', (steps) =>
      ignoringFailure(steps.operations(['preheal', 'heal', 'postheal'])),
    ),
  )
  return run.decide('prognose', async () => {
    // A cloud that cannot be reached makes a heal fail too. So only what is surely gone is replaced.
    const mayExist = (await run.liveResources()).filter(({ phase, kind }) => phase !== 'lost' && kind !== 'attachment')
    const owners = new Set(mayExist.map(({ owner }) => owner))
    const failed = failures.map(({ task }) => task.instance)
    const reinstall = withContents(deployment, [...hopeless, ...failed.filter((id) => !owners.has(id))])
    return {
      reinstall: [...reinstall],
      failures: failures.filter(({ task }) => !reinstall.has(task.instance)).map(({ message }) => message),
    }
  })
}

async function reinstall(run: Run, selection: Selection, given: Parameters): Promise<void> {
  if (!given.allow_reinstall && !given.force_reinstall) {
    throw new Refusal(
      'illegal_action_error',
      `Only a reinstall can heal ${[...selection].join(', ')}, and allow_reinstall is false.`,
    )
  }
  const consent = { named: new Set<string>(), deleteVolumes: given.delete_volumes }
  mustSucceed(await takeDown(run, 'uninstall', { selection, consent, ignoreFailure: given.ignore_failure }))
  mustSucceed(await bringUp(run, 'install', { selection }))
}

export const heal = defineWorkflow({
  parameters,
  preflight: async ({ deployment }, given) => scopeOf(deployment, given.node_instance_id),
  async run(run, given) {
    const scope = scopeOf(run.deployment, given.node_instance_id)
    if (given.force_reinstall) return reinstall(run, scope, given)
    const prognosis = await healInPlace(run, await findUnhealthy(run, scope, given))
    if (prognosis.reinstall.length > 0) await reinstall(run, new Set(prognosis.reinstall), given)
    if (prognosis.failures.length > 0) throw new WorkflowFailure(prognosis.failures.join('\n'))
  },
})
