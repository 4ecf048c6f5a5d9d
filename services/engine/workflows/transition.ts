import type { InstanceRelationship, RelationshipChange } from '../../dsl/index.ts'
import type { ResourceRecord } from '../../store/index.ts'
import { type Deployment, exists, type LiveInstance } from '../deployment.ts'
import { graphOf, type Task } from './graph.ts'
import { type Consent, refuseHazards } from './hazards.ts'
import { ignoringFailure, installSteps, Steps, uninstallSteps, updateSteps } from './lifecycle.ts'
import type { Selection } from './selection.ts'
import type { Outcome, Run } from './workflow.ts'

/** The relationships of a running instance that change: those to selected instances, and those that are listed. */
function affectedLinks(
  selection: Selection,
  listed: RelationshipChange[],
): (instance: LiveInstance) => InstanceRelationship[] {
  const name = (id: string, link: InstanceRelationship): string => `${id} ${link.type} ${link.targetId}`
  const names = new Set(listed.map(({ instanceId, relationship }) => name(instanceId, relationship)))
  return ({ id, state, placement }) =>
    state === 'started'
      ? placement.relationships.filter((link) => selection.has(link.targetId) || names.has(name(id, link)))
      : []
}

export type Buildup = {
  selection: Selection
  /** Relationships that begin although both of their ends were there. */
  linked?: RelationshipChange[]
  /** Running instances to update in place. */
  outdated?: Selection
}

/** One graph installs and updates, since either may need the other done first. */
function installGraph(deployment: Deployment, { selection, linked = [], outdated }: Buildup): Task[] {
  const coming = new Set([...selection].filter((id) => deployment.instance(id).state !== 'started'))
  const linksOf = affectedLinks(coming, linked)
  return graphOf(deployment, 'targets-first', (instance) => {
    if (coming.has(instance.id)) return installSteps(deployment, instance)
    const steps = new Steps(deployment, instance)
    return [
      ...(outdated?.has(instance.id) ? updateSteps(steps) : []),
      ...steps.relationships('establish', linksOf(instance)),
    ]
  })
}

export type Takedown = {
  selection: Selection
  /** Left out when the workflow is only undoing what it made itself. */
  consent?: Consent
  ignoreFailure: boolean
  /** Relationships that end although both of their ends stay. */
  unlinked?: RelationshipChange[]
}

function uninstallGraph(deployment: Deployment, live: ResourceRecord[], takedown: Takedown): Task[] {
  const { selection, consent, ignoreFailure, unlinked = [] } = takedown
  if (consent) refuseHazards(deployment, live, selection, consent)
  const owners = new Set(live.map((record) => record.owner))
  const linksOf = affectedLinks(selection, unlinked)

  const tasks = graphOf(deployment, 'sources-first', (instance) => {
    if (!selection.has(instance.id)) {
      return ignoringFailure(new Steps(deployment, instance).relationships('unlink', linksOf(instance)))
    }
    // An ignored failure can leave a resource behind an instance that counts as gone. The ledger knows better.
    const isHaunted = owners.has(instance.id) && !exists(instance.state)
    const steps = uninstallSteps(deployment, instance, isHaunted ? 'deleting' : instance.state)
    return ignoreFailure ? ignoringFailure(steps) : steps
  })

  const cluster = live.find((record) => record.kind === 'cluster' && selection.has(record.owner))
  if (!cluster) return tasks
  // What Kubernetes asked for stands on everything else, so it goes before anything else.
  for (const task of tasks) if (task.needs.length === 0) task.needs.push(tasks.length)
  return [...tasks, { instance: cluster.owner, needs: [], withdraw: { deleteVolumes: consent?.deleteVolumes ?? true } }]
}

export function bringUp(run: Run, name: string, buildup: Buildup): Promise<Outcome> {
  return run.perform(name, () => installGraph(run.deployment, buildup))
}

export function takeDown(run: Run, name: string, takedown: Takedown): Promise<Outcome> {
  return run.perform(name, async () => uninstallGraph(run.deployment, await run.liveResources(), takedown))
}
