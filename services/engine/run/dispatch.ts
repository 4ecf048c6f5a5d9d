import {
  type Operation as Implementation,
  type Json,
  type JsonObject,
  PluginError,
} from '../../../plugins/sdk/index.ts'
import { type Fate, type Operation, reasonToSkip } from '../../dsl/index.ts'
import type { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { declarationIn, fateIn } from '../fate.ts'
import { withdrawProvider } from '../ledger/withdraw.ts'
import { lockWagon } from '../wagons.ts'
import { operationOf, type Task } from '../workflows/graph.ts'
import type { Attempt } from './attempt.ts'

/** What a task does, whoever does it. */
export interface Work {
  /** For events. */
  readonly name: string
  /** Its limits on retries and time, where a blueprint can set them. */
  readonly operation?: Operation
  mayRepeat(): Promise<boolean>
  perform(attempt: Attempt): Promise<Json | undefined>
}

async function implementationOf(
  engine: Engine,
  deployment: Deployment,
  fate: Fate,
  { task }: Operation,
): Promise<Implementation | undefined> {
  if (fate.kind === 'built-in') return (await engine.plugins.load(fate.plugin))?.operations?.[task]
  if (fate.kind !== 'wagon') return undefined
  const { packageName, packageVersion } = fate.declaration
  const wagon = await lockWagon(engine, deployment.record, packageName, packageVersion)
  return (await engine.plugins.load('wagon'))?.wagons?.operationOf(wagon)
}

/** Undefined for a task that only changes a state, or holds the order. */
export function workOf(engine: Engine, deployment: Deployment, task: Task): Work | undefined {
  const instance = deployment.instance(task.instance)
  const { withdraw } = task
  if (withdraw) {
    return {
      name: 'remove what Kubernetes asked for',
      mayRepeat: async () => true,
      perform: (attempt) =>
        withdrawProvider(engine, attempt.ledgerUser(instance), withdraw.deleteVolumes).then(() => null),
    }
  }

  const operation = operationOf(deployment, instance, task)
  if (!operation || reasonToSkip(operation)) return undefined
  const { script_path: script } = operation.inputs
  const inputs: JsonObject = { ...operation.inputs, ...task.inputs }
  const { placement } = task.link?.side === 'target' ? deployment.instance(task.link.targetId) : instance
  const route = async (): Promise<{ fate: Fate; implementation: Implementation | undefined }> => {
    const fate = await fateIn(engine, deployment, operation, placement.hostId)
    return { fate, implementation: await implementationOf(engine, deployment, fate, operation) }
  }
  return {
    name: typeof script === 'string' ? script : `${operation.plugin}.${operation.task}`,
    operation,
    mayRepeat: async () => (await route()).implementation?.mayRepeat?.(inputs) ?? true,
    async perform(attempt) {
      const { fate, implementation } = await route()
      if (!implementation) throw new PluginError('invalid', `It ${'reason' in fate ? fate.reason : 'has no plugin'}.`)
      const assignment = {
        operation,
        declaration: await declarationIn(engine, deployment, operation),
        ...(fate.kind === 'built-in' ? fate : { plugin: 'wagon', isOnHost: false }),
      }
      return implementation.run(await attempt.evaluate(inputs), attempt.context(assignment))
    },
  }
}
