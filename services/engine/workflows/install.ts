import { z } from 'zod'
import { graphOf } from './graph.ts'
import { type Consent, refuseHazards } from './hazards.ts'
import { ignoringFailure, rollbackSteps } from './lifecycle.ts'
import { filters, flag } from './parameters.ts'
import { forewarn, refuseUnready } from './readiness.ts'
import { refuseUnrunnable } from './runnable.ts'
import { everything, type Filters, select } from './selection.ts'
import { bringUp, type Takedown, takeDown } from './transition.ts'
import { defineWorkflow, mustSucceed, type Situation } from './workflow.ts'

export const install = defineWorkflow({
  parameters: z.object(filters),
  async preflight(situation, parameters) {
    await refuseUnrunnable(situation, select(situation.deployment, parameters))
    await refuseUnready(situation, situation.deployment.toPlan())
  },
  async run(run, parameters) {
    await forewarn(run)
    mustSucceed(await bringUp(run, 'install', { selection: select(run.deployment, parameters) }))
  },
})

const removal = z.object({ ...filters, ignore_failure: flag(false), delete_volumes: flag(false) })

type Removal = Filters & { ignore_failure: boolean; delete_volumes: boolean }

function takedownOf({ deployment }: Situation, parameters: Removal): Takedown & { consent: Consent } {
  const selection = select(deployment, parameters)
  const consent = { named: selection, deleteVolumes: parameters.delete_volumes }
  return { selection, consent, ignoreFailure: parameters.ignore_failure }
}

async function refuseHarm(situation: Situation, parameters: Removal): Promise<void> {
  const { selection, consent } = takedownOf(situation, parameters)
  refuseHazards(situation.deployment, await situation.liveResources(), selection, consent)
}

export const uninstall = defineWorkflow({
  parameters: removal,
  preflight: refuseHarm,
  async run(run, parameters) {
    mustSucceed(await takeDown(run, 'uninstall', takedownOf(run, parameters)))
  },
})

export const reinstall = defineWorkflow({
  parameters: removal,
  preflight: refuseHarm,
  async run(run, parameters) {
    mustSucceed(await takeDown(run, 'uninstall', takedownOf(run, parameters)))
    mustSucceed(await bringUp(run, 'install', { selection: select(run.deployment, parameters) }))
  },
})

export const rollback = defineWorkflow({
  parameters: z.object({ ...filters, full_rollback: flag(false), delete_volumes: flag(false) }),
  async run(run, parameters) {
    const { deployment } = run
    const selection = select(deployment, parameters)
    const consent = { named: everything(deployment), deleteVolumes: parameters.delete_volumes }
    await run.perform('rollback', async () => {
      const unmade = [...selection].filter((id) => ['creating', 'configuring'].includes(deployment.instance(id).state))
      const doomed = parameters.full_rollback ? consent.named : new Set(unmade)
      refuseHazards(deployment, await run.liveResources(), doomed, consent)
      return graphOf(deployment, 'sources-first', (instance) =>
        selection.has(instance.id) ? ignoringFailure(rollbackSteps(deployment, instance)) : [],
      )
    })
    if (!parameters.full_rollback) return
    mustSucceed(await takeDown(run, 'uninstall', { selection: consent.named, consent, ignoreFailure: false }))
  },
})
