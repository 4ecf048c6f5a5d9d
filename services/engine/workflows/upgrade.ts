import { z } from 'zod'
import { builtInTask } from './graph.ts'
import { flag, integer, mapping, text } from './parameters.ts'
import { withContents } from './selection.ts'
import { bringUp, takeDown } from './transition.ts'
import { carryOut, vetUpdate } from './update.ts'
import { planUpgrade, staleMachines, type Upgrade } from './upgrade-plan.ts'
import { defineWorkflow, mustSucceed, type Run } from './workflow.ts'

export const upgradeParameters = z.object({
  kubernetes_version: z.coerce
    .string()
    .trim()
    .regex(/^v?1\.\d+\.\d+$/i, 'expected an exact version, such as 1.34.3')
    .transform((version) => version.replace(/^v/i, ''))
    .optional(),
  blueprint_id: text.optional(),
  inputs: mapping,
  reset_inputs: flag(false),
  /** How many workers are replaced together. */
  at_once: integer.pipe(z.int().min(1).max(100)).default(1),
  replace_control_plane: flag(false),
})

async function safeguard(run: Run, { cluster, isAttached, to }: Upgrade): Promise<void> {
  mustSucceed(
    await run.perform('prepare', () => [
      { ...builtInTask(cluster, 'cluster.prepare_upgrade', { version: to }), retries: 2 },
    ]),
  )
  if (isAttached) return
  mustSucceed(
    await run.perform('snapshot', () => [builtInTask(cluster, 'cluster.snapshot', { reason: 'before an upgrade' })]),
  )
}

async function replaceControlPlane(run: Run, { controlPlane }: Upgrade): Promise<void> {
  for (const instance of controlPlane) {
    const selection = withContents(run.deployment, [instance])
    const consent = { named: new Set<string>(), deleteVolumes: false }
    mustSucceed(await takeDown(run, `remove ${instance}`, { selection, consent, ignoreFailure: false }))
    mustSucceed(await bringUp(run, `replace ${instance}`, { selection }))
  }
}

/** The first goes alone, so that a build which cannot join costs one machine. */
async function replaceWorkers(run: Run, atOnce: number): Promise<void> {
  const done = new Set<string>()
  for (let round = 1; ; round++) {
    const batch = await run.decide(`choose workers ${round}`, async () => {
      const live = await run.liveResources()
      return staleMachines(live)
        .filter(({ key }) => !done.has(key))
        .slice(0, round === 1 ? 1 : atOnce)
        .map(({ key, parent }) => ({ key, pool: live.find((pool) => pool.key === parent)?.owner ?? '' }))
    })
    if (batch.length === 0) return
    mustSucceed(
      await run.perform(`replace workers ${round}`, () =>
        batch.map(({ key, pool }) => builtInTask(pool, 'pool.replace', { machine: key })),
      ),
    )
    for (const { key } of batch) done.add(key)
  }
}

/** Cancelling it pauses it, once the machines that are under way have been replaced. */
export const upgradeCluster = defineWorkflow({
  parameters: upgradeParameters,
  preflight: async (situation, wish) => vetUpdate(situation, await planUpgrade(situation, wish, true)),
  async run(run, wish) {
    const planned = await run.decide('plan', () => planUpgrade(run, wish, run.isDry))
    await safeguard(run, planned)
    // A pool stands on its cluster, so the control plane comes first.
    await carryOut(run, withClusterUpdated(run, planned))
    await replaceControlPlane(run, planned)
    await replaceWorkers(run, wish.at_once)
  },
})

/** An earlier refresh may have moved the bootstrap, which the control plane takes up only now. */
function withClusterUpdated({ deployment }: Run, planned: Upgrade): Upgrade {
  const { cluster: instance, changes } = planned
  if (changes.some((change) => change.instance === instance)) return planned
  const { id: node, type } = deployment.nodeOf(deployment.instance(instance))
  return { ...planned, changes: [...changes, { action: 'update', node, type, instance, properties: [] }] }
}
