import {
  type Operation as Implementation,
  type Json,
  type JsonObject,
  PluginError,
} from '../../../plugins/sdk/index.ts'
import type { Operation } from '../../dsl/index.ts'
import type { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { withdrawProvider } from '../ledger/withdraw.ts'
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
  if (!operation) return undefined
  const { script_path: script } = operation.inputs
  const inputs: JsonObject = { ...operation.inputs, ...task.inputs }
  // A namespaced import puts its prefix before the plugin's name.
  const plugin = operation.plugin.replace(/^.*--/, '')
  return {
    name: typeof script === 'string' ? script : `${operation.plugin}.${operation.task}`,
    operation,
    mayRepeat: async () => (await implementationOf(engine, plugin, operation))?.mayRepeat?.(inputs) ?? true,
    async perform(attempt) {
      const implementation = await implementationOf(engine, plugin, operation)
      if (!implementation)
        throw new PluginError('invalid', `Slipway has no plugin '${plugin}' with the operation ${operation.task}.`)
      const { placement } = task.link?.side === 'target' ? deployment.instance(task.link.targetId) : instance
      refuseRemote(operation, placement.hostId)
      return implementation.run(await attempt.evaluate(inputs), attempt.context(plugin))
    },
  }
}

async function implementationOf(
  engine: Engine,
  plugin: string,
  { task }: Operation,
): Promise<Implementation | undefined> {
  const { operations = {} } = (await engine.plugins.load(plugin)) ?? {}
  return Object.hasOwn(operations, task) ? operations[task] : undefined
}

/** A script that is meant for a machine must never run on the manager in its place. */
function refuseRemote({ executor }: Operation, hostId: string | undefined): void {
  if (executor === 'central_deployment_agent' || (executor === 'auto' && hostId === undefined)) return
  throw new PluginError(
    'invalid',
    `It is to run on ${hostId ?? 'a host'}, and operations run only on the manager. If it can run there, set \`executor: central_deployment_agent\`.`,
  )
}
