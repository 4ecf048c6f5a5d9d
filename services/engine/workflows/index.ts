import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { type Blueprint, CLOUDIFY_WORKFLOWS, isBuiltInWorkflow, plain } from '../../dsl/index.ts'
import { Refusal } from '../refusal.ts'
import { heal } from './heal.ts'
import { install, reinstall, rollback, uninstall } from './install.ts'
import { checkDrift, checkStatus, executeOperation, pull, restart, start, stop } from './operations.ts'
import { restoreCluster, snapshotCluster } from './restore.ts'
import { scale } from './scale.ts'
import { update } from './update.ts'
import { upgradeCluster } from './upgrade.ts'
import type { Workflow } from './workflow.ts'

/** Every deployment has these, whichever of them its blueprint's version of Cloudify's types declares. */
export const WORKFLOWS: ReadonlyMap<string, Workflow> = new Map(
  Object.entries({
    install,
    uninstall,
    reinstall,
    rollback,
    scale,
    heal,
    update,
    execute_operation: executeOperation,
    start,
    stop,
    restart,
    pull,
    check_status: checkStatus,
    check_drift: checkDrift,
    upgrade_cluster: upgradeCluster,
    snapshot_cluster: snapshotCluster,
    restore_cluster: restoreCluster,
  }),
)

/** Where Cloudify's function is not named as its workflow is. */
const FUNCTION_NAMES = new Map(Object.entries({ scale_entity: 'scale', auto_heal_reinstall_node_subgraph: 'heal' }))

export type DeclaredWorkflow = {
  definition: string
  workflow: Workflow
  defaults: JsonObject
  parameterNames: string[]
}

/** A blueprint may give a built-in workflow another name and other defaults. */
export function workflowOf({ workflows }: Pick<Blueprint, 'workflows'>, name: string): DeclaredWorkflow {
  const declared = Object.hasOwn(workflows, name) ? workflows[name] : undefined
  if (declared && !isBuiltInWorkflow(declared)) {
    const message = `Workflow '${name}' is mapped to ${declared.mapping}, and Slipway runs only its built-in workflows.`
    throw new Refusal('unavailable_workflow_error', message)
  }
  const functionName = declared?.task.slice(CLOUDIFY_WORKFLOWS.length) ?? name
  const definition = FUNCTION_NAMES.get(functionName) ?? functionName
  const workflow = WORKFLOWS.get(definition)
  if (!workflow) {
    throw new Refusal(
      'nonexistent_workflow_error',
      `There is no workflow '${name}'. There are: ${[...WORKFLOWS.keys()].join(', ')}.`,
    )
  }
  const parameters = Object.entries(declared?.parameters ?? {})
  const defaults = parameters.flatMap(([key, { default: value }]) => (value === undefined ? [] : [[key, plain(value)]]))
  return {
    definition,
    workflow,
    defaults: Object.fromEntries(defaults),
    parameterNames: [...new Set([...workflow.parameterNames, ...parameters.map(([key]) => key)])],
  }
}
