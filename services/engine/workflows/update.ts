import { z } from 'zod'
import { type Change, canUpdate } from './difference.ts'
import { type Consent, refuseHazards } from './hazards.ts'
import { refuseIf, versionChangeFault } from './kubernetes-version.ts'
import { checkDriftSteps, forEach } from './operations.ts'
import { flag, names } from './parameters.ts'
import { refuseUnready } from './readiness.ts'
import { type Selection, select, withContents } from './selection.ts'
import { bringUp, takeDown } from './transition.ts'
import { planOf, type Update, updateTarget } from './update-plan.ts'
import { defineWorkflow, mustSucceed, type Run, type Situation } from './workflow.ts'

const parameters = updateTarget.extend({
  reinstall_list: names,
  skip_install: flag(false),
  skip_uninstall: flag(false),
  skip_reinstall: flag(false),
  skip_drift_check: flag(false),
  force_reinstall: flag(false),
  ignore_failure: flag(false),
  delete_volumes: flag(false),
})

type Parameters = z.infer<typeof parameters>

/** For a workflow that updates on its way to something else. */
const PLAIN: Parameters = parameters.parse({ skip_drift_check: true })

const idsOf = (changes: Change[], action: Change['action']): string[] =>
  changes.filter((change) => change.action === action).map((change) => change.instance)

type Work = { remove: string[]; replace: string[]; update: string[]; create: string[] }

/** Applies the user's options, and what the drift check found, to the planned changes. */
function workOf({ deployment }: Situation, { changes }: Update, given: Parameters, drifted: string[]): Work {
  const deleted = new Set(idsOf(changes, 'delete'))
  const changed = [...idsOf(changes, 'update'), ...drifted]
  const cannotUpdate = drifted.filter((id) => !canUpdate(deployment.nodeOf(deployment.instance(id))))
  const forced = given.skip_reinstall
    ? []
    : [...idsOf(changes, 'replace'), ...(given.force_reinstall ? changed : cannotUpdate)]
  const replaced = withContents(deployment, [...forced, ...given.reinstall_list])
  return {
    remove: given.skip_uninstall ? [] : [...deleted],
    replace: [...replaced].filter((id) => !deleted.has(id)),
    update: [...new Set(changed)].filter((id) => !replaced.has(id) && !deleted.has(id)),
    create: given.skip_install ? [] : idsOf(changes, 'create'),
  }
}

const doomedBy = ({ remove, replace }: Work): Selection => new Set([...remove, ...replace])

const consentOf = (given: Parameters): Consent => ({
  named: new Set(given.reinstall_list),
  deleteVolumes: given.delete_volumes,
})

/** An instance whose check fails is left alone: nothing is replaced on "unknown". */
async function findDrifted(run: Run, { changes }: Update): Promise<string[]> {
  const outcome = await run.perform('check_drift', () => {
    const changing = new Set(changes.map((change) => change.instance))
    const steady = run.deployment.instances.filter(({ id }) => !changing.has(id)).map(({ id }) => id)
    return forEach(run.deployment, new Set(steady), 'none', checkDriftSteps)
  })
  return outcome.drifted
}

/** Refuses an update that is sure to fail, or to do harm. */
export async function vetUpdate(situation: Situation, planned: Update, given = PLAIN): Promise<void> {
  await refuseUnready(situation, planned.plan)
  const doomed = doomedBy(workOf(situation, planned, given, []))
  refuseHazards(situation.deployment, await situation.liveResources(), doomed, consentOf(given))
}

export async function carryOut(run: Run, planned: Update, given = PLAIN): Promise<void> {
  const drifted = given.skip_drift_check ? [] : await findDrifted(run, planned)
  const work = await run.decide('choose', () => workOf(run, planned, given, drifted))

  // What goes is taken down as its old blueprint says, and the new plan counts only once that has succeeded.
  const takedown = { selection: doomedBy(work), consent: consentOf(given), ignoreFailure: given.ignore_failure }
  mustSucceed(await takeDown(run, 'uninstall', { ...takedown, unlinked: given.skip_uninstall ? [] : planned.unlinked }))
  const { plan, blueprint, lock } = planned
  await run.reshape('replan', { plan, blueprint, lock, outdated: work.update })

  const selection = new Set([...work.create, ...work.replace])
  const linked = given.skip_install ? [] : planned.linked
  mustSucceed(await bringUp(run, 'install', { selection, linked, outdated: new Set(work.update) }))
}

async function planSound(situation: Situation, given: Parameters, isPreview: boolean): Promise<Update> {
  const planned = await planOf(situation, given, isPreview)
  refuseIf(versionChangeFault(situation.deployment, await situation.liveResources(), planned.plan))
  return planned
}

export const update = defineWorkflow({
  parameters,
  async preflight(situation, given) {
    select(situation.deployment, { node_ids: [], node_instance_ids: given.reinstall_list, type_names: [] })
    await vetUpdate(situation, await planSound(situation, given, true), given)
  },
  async run(run, given) {
    await carryOut(run, await run.decide('plan', () => planSound(run, given, run.isDry)), given)
  },
})
