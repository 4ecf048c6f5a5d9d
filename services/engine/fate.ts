import {
  type Abilities,
  declarationOf,
  type Fate,
  fateOf,
  type Operation,
  type PluginDeclaration,
  uploadAdvice,
} from '../dsl/index.ts'
import { modelOf } from './blueprints.ts'
import type { Deployment } from './deployment.ts'
import type { Engine } from './engine.ts'
import { findWagon } from './wagons.ts'

const declarations = new WeakMap<Deployment, ReturnType<typeof modelOf>>()

export async function declarationIn(
  engine: Engine,
  deployment: Deployment,
  operation: Operation,
): Promise<PluginDeclaration | undefined> {
  // Most operations are the core's, and a large blueprint is slow to read.
  if (operation.plugin === 'core') return undefined
  const model = declarations.get(deployment) ?? modelOf(engine, deployment.record.blueprint)
  declarations.set(deployment, model)
  model.catch(() => declarations.delete(deployment))
  return declarationOf(await model, operation)
}

/** Whether an operation is built in, runs in a wagon, is skipped, or cannot run. */
export async function fateIn(
  engine: Engine,
  deployment: Deployment,
  operation: Operation,
  hostId: string | undefined,
): Promise<Fate> {
  const abilities: Abilities = {
    isBuiltIn: async (plugin, task) => Object.hasOwn((await engine.plugins.load(plugin))?.operations ?? {}, task),
    wagonFault: async (name, version) =>
      (await findWagon(engine, deployment.record, name, version)) ? undefined : uploadAdvice(name, version),
  }
  return fateOf({ operation, hostId }, await declarationIn(engine, deployment, operation), abilities)
}
