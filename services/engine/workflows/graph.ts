import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { type InstanceRelationship, type Operation, relationshipOf } from '../../dsl/index.ts'
import type { InstanceState } from '../../store/index.ts'
import type { Deployment, LiveInstance } from '../deployment.ts'

export const LIFECYCLE = 'cloudify.interfaces.lifecycle'

/** One thing to do to one node instance. Steps are stored, and later releases run them. */
export type Step = {
  /** An operation's full name. A step without one only changes the state, or holds the order. */
  operation?: string
  /** Set when the operation is a relationship's. The step's instance is then its source. */
  link?: InstanceRelationship & { side: 'source' | 'target' }
  /** In place of the inputs that the blueprint gives. */
  inputs?: JsonObject
  during?: InstanceState
  after?: InstanceState
  /** A failure becomes an event, with no retries, and the workflow goes on. */
  ignoreFailure?: true
  /** For an operation that sets no `max_retries`. */
  retries?: number
  /** It is repeated, without limit, until its result is true. */
  untilTrue?: true
  /** Where in the instance's system properties its verdict is kept. */
  verdict?: 'status' | 'configuration_drift'
  /** It ends an update in place. */
  settlesUpdate?: true
  /** In place of an operation that a blueprint maps: one of the core plugin's own. */
  builtIn?: string
  /** In place of an operation: remove what the cluster's provider asked for. */
  withdraw?: { deleteVolumes: boolean }
}

/** A step in a graph. `needs` are the positions of the tasks that must succeed first. */
export type Task = Step & { instance: string; needs: number[] }

export function builtInTask(instance: string, builtIn: string, inputs: JsonObject = {}): Task {
  return { instance, builtIn, inputs, needs: [] }
}

export function operationOf(deployment: Deployment, instance: LiveInstance, step: Step): Operation | undefined {
  if (step.builtIn) return { plugin: 'core', task: step.builtIn, inputs: {}, executor: 'central_deployment_agent' }
  if (step.operation === undefined) return undefined
  const node = deployment.nodeOf(instance)
  if (!step.link) return node.operations[step.operation]
  const relationship = relationshipOf(node, step.link)
  return (step.link.side === 'source' ? relationship?.sourceOperations : relationship?.targetOperations)?.[
    step.operation
  ]
}

/** `targets-first` is the order of install, and `sources-first` that of uninstall. */
export type Order = 'targets-first' | 'sources-first' | 'none'

/** The positions of one instance's first and last task. */
type Sequence = { first: number; last: number }

/**
 * Gives each instance its steps in sequence, and orders whole sequences along the relationships. An instance with no
 * steps still passes the order on.
 */
export function graphOf(deployment: Deployment, order: Order, stepsOf: (instance: LiveInstance) => Step[]): Task[] {
  const tasks: Task[] = []
  const sequences = new Map<string, Sequence>()
  for (const instance of deployment.instances) {
    const steps = stepsOf(instance)
    if (steps.length === 0 && order === 'none') continue
    const first = tasks.length
    for (const step of steps.length > 0 ? steps : [{}]) {
      tasks.push({ instance: instance.id, needs: tasks.length > first ? [tasks.length - 1] : [], ...step })
    }
    sequences.set(instance.id, { first, last: tasks.length - 1 })
  }
  if (order !== 'none') orderSequences(deployment, order, tasks, sequences)
  return tasks
}

function orderSequences(deployment: Deployment, order: Order, tasks: Task[], sequences: Map<string, Sequence>): void {
  for (const instance of deployment.instances) {
    const source = sequences.get(instance.id)
    for (const link of instance.placement.relationships) {
      const target = sequences.get(link.targetId)
      if (!source || !target) continue
      if (order === 'sources-first') tasks[target.first]?.needs.push(source.last)
      else tasks[source.first]?.needs.push(awaited(tasks, target, awaitedOperation(deployment, instance, link)))
    }
  }
}

/** A `depends_on_lifecycle_operation` waits for one operation of its target, not for all. */
function awaitedOperation(
  deployment: Deployment,
  source: LiveInstance,
  link: InstanceRelationship,
): string | undefined {
  const operation = relationshipOf(deployment.nodeOf(source), link)?.properties.operation
  return typeof operation === 'string' ? `${LIFECYCLE}.${operation}` : undefined
}

function awaited(tasks: Task[], { first, last }: Sequence, operation: string | undefined): number {
  if (operation === undefined) return last
  const offset = tasks.slice(first, last).findIndex((task) => task.operation === operation)
  return offset < 0 ? last : first + offset
}
