import { own } from './json.ts'
import type { Blueprint, Node, Operation, PluginDeclaration, Workflow } from './model.ts'
import { unqualify } from './syntax/namespaces.ts'

/** What becomes of an operation when a workflow reaches it. A `reason` completes a sentence that names the operation. */
export type Fate =
  | { kind: 'built-in'; plugin: string; isOnHost: boolean }
  | { kind: 'wagon'; declaration: PluginDeclaration & { packageName: string } }
  | { kind: 'skipped' | 'unable'; reason: string }

/** What a manager has. */
export interface Abilities {
  isBuiltIn(plugin: string, task: string): Promise<boolean>
  /** Why the wagon of that package cannot be run, if it cannot. */
  wagonFault(packageName: string, version: string | undefined): Promise<string | undefined>
}

/** An operation, and whose it is. `name` is its interface's and its own. */
type Mapped = { node: Node<unknown>; name: string; operation: Operation; hostId: string | undefined }

/** Cloudify's tasks that Slipway does itself, by their Python package. */
const BUILT_IN_PACKAGES: Record<string, string> = {
  script_runner: 'script',
  fabric_plugin: 'script',
  cloudify_types: 'cloudify',
  cloudify_deployment_proxy: 'cloudify',
  cloudify_ssh_key: 'cloudify',
  cloudify_cloudinit: 'cloudify',
}

const SKIPPED_PACKAGES: Record<string, string> = {
  diamond_agent: "is skipped, as are all of the diamond plugin's: Slipway collects no metrics from hosts",
  cloudify_agent: 'is skipped: a host needs no agent',
}

const packageOf = ({ task }: Operation): string => task.split('.', 1).join()

export const reasonToSkip = (operation: Operation): string | undefined => own(SKIPPED_PACKAGES, packageOf(operation))

export function uploadAdvice(packageName: string, version: string | undefined): string {
  return `needs ${[packageName, version].filter(Boolean).join(' ')}. Upload its wagon: slipway plugins upload FILE.wgn -y plugin.yaml`
}

/** A script that is meant for a machine must never run on the manager in its place. */
function builtInFate(plugin: string, operation: Operation, hostId: string | undefined): Fate {
  const { executor, inputs } = operation
  const isScript = packageOf(operation) === 'script_runner'
  const isOnHost = executor === 'host_agent' || (executor === 'auto' && hostId !== undefined)
  const advice = 'If it can run on the manager, set `executor: central_deployment_agent`'
  if (typeof inputs.script_path === 'string' && inputs.script_path.startsWith('file:'))
    return {
      kind: 'unable',
      reason: `needs ${inputs.script_path}, a script of Cloudify's manager. Map it to one of your own`,
    }
  if (isOnHost && hostId === undefined)
    return { kind: 'unable', reason: `is to run on a host, and its node is in none. ${advice}` }
  if (isOnHost && !isScript) return { kind: 'unable', reason: `is to run on a host, where only scripts do. ${advice}` }
  return { kind: 'built-in', plugin, isOnHost }
}

export async function fateOf(
  { operation, hostId }: Pick<Mapped, 'operation' | 'hostId'>,
  declaration: PluginDeclaration | undefined,
  abilities: Abilities,
): Promise<Fate> {
  const skipped = reasonToSkip(operation)
  if (skipped) return { kind: 'skipped', reason: skipped }
  const { packageName, packageVersion } = declaration ?? {}
  const name = unqualify(operation.plugin)
  const plugin = own(BUILT_IN_PACKAGES, packageOf(operation)) ?? (packageName ? undefined : name)
  if (plugin && (await abilities.isBuiltIn(plugin, operation.task))) return builtInFate(plugin, operation, hostId)

  if (!declaration || !packageName) {
    const advice = declaration?.source ? '. Give the plugin a `package_name`, and upload a wagon of its source' : ''
    return {
      kind: 'unable',
      reason: `needs a plugin '${name}' with the task ${operation.task}, which Slipway does not have${advice}`,
    }
  }
  if (operation.executor === 'host_agent')
    return { kind: 'unable', reason: `is to run ${packageName} on a host, and wagons run only on the manager` }
  const fault = await abilities.wagonFault(packageName, packageVersion)
  return fault ? { kind: 'unable', reason: fault } : { kind: 'wagon', declaration: { ...declaration, packageName } }
}

/** A relationship's operation is listed with its source, and runs on the end that it is declared on. */
export function* mappedIn(nodes: Node<unknown>[]): Iterable<Mapped> {
  const hosts = new Map(nodes.map(({ id, hostId }) => [id, hostId]))
  for (const node of nodes) {
    const sets = [
      [node.operations, node.hostId] as const,
      ...node.relationships.flatMap(({ target, sourceOperations, targetOperations }) => [
        [sourceOperations, node.hostId] as const,
        [targetOperations, hosts.get(target)] as const,
      ]),
    ]
    for (const [operations, hostId] of sets) {
      for (const [name, operation] of Object.entries(operations)) yield { node, name, operation, hostId }
    }
  }
}

export const declarationOf = (
  { plugins }: Pick<Blueprint, 'plugins'>,
  { plugin }: Operation,
): PluginDeclaration | undefined => own(plugins, plugin)

/** As users write it. */
export const shortName = (operation: string): string => operation.replace(/^cloudify\.interfaces\.(lifecycle\.)?/, '')

export const CLOUDIFY_WORKFLOWS = 'cloudify.plugins.workflows.'

export const isBuiltInWorkflow = ({ task }: Workflow): boolean => task.startsWith(CLOUDIFY_WORKFLOWS)
