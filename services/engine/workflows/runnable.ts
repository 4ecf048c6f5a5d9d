import { mappedIn, shortName } from '../../dsl/index.ts'
import { blueprints } from '../../store/index.ts'
import { fateIn } from '../fate.ts'
import { isPredecessor, retirementNotice } from '../predecessor.ts'
import { Refusal } from '../refusal.ts'
import type { Situation } from './workflow.ts'

const OF_AN_INSTALL =
  /^cloudify\.interfaces\.(lifecycle\.((pre)?create|configure|(post)?start)|validation\.create|relationship_lifecycle\.((pre|post)configure|establish))$/
const MOST_TOLD = 5

/** Refuses an install that would stop halfway, with things made, for want of a plugin. */
export async function refuseUnrunnable(
  { engine, deployment }: Situation,
  selection: ReadonlySet<string>,
): Promise<void> {
  if (isPredecessor(deployment.plan)) {
    const { mainFile } = await blueprints.get(engine.store.sql, deployment.record.blueprint)
    throw new Refusal('illegal_action_error', await retirementNotice(mainFile, deployment.record.id))
  }
  const wanted = new Set(
    deployment.instances
      .filter(({ id, state }) => selection.has(id) && state !== 'started')
      .map(({ nodeId }) => nodeId),
  )
  const asked = new Set<string>()
  const faults = new Map<string, string>()
  for (const { node, name, operation, hostId } of mappedIn([...deployment.nodes])) {
    if (!wanted.has(node.id) || !OF_AN_INSTALL.test(name)) continue
    const { plugin, task, executor, inputs } = operation
    const kind = JSON.stringify([plugin, task, executor, inputs.script_path, hostId === undefined])
    if (asked.has(kind)) continue
    asked.add(kind)
    const fate = await fateIn(engine, deployment, operation, hostId)
    if (fate.kind === 'unable' && !faults.has(fate.reason))
      faults.set(fate.reason, `${shortName(name)} of ${node.id} ${fate.reason}`)
  }
  if (faults.size > 0)
    throw new Refusal(
      'deployment_plugin_not_found',
      ['Nothing was made, since not every operation can run:', ...[...faults.values()].slice(0, MOST_TOLD)].join(
        '\n  ',
      ),
    )
}
