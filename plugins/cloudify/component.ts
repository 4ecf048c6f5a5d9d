import { z } from 'zod'
import { forgetAttributes } from '../kit/operations.ts'
import { type JsonObject, type OperationContext, PluginError } from '../sdk/index.ts'
import { BlueprintConfig, Child, ensureBlueprint, ensureDeployment, isOwn, removeBlueprint } from './children.ts'
import { removeSecrets } from './own-secrets.ts'
import { refuseOtherManager, settingsOf, task } from './settings.ts'
import { copyCapabilities, deploymentIdOf, observing } from './shared-resource.ts'

/** They name the parent's own nodes. */
const FILTERS = ['node_ids', 'node_instance_ids', 'type_names', 'node_instance_id']

function runIn(child: Child, workflow: string, parameters: JsonObject, context: OperationContext): Promise<void> {
  const run = {
    workflow,
    parameters,
    seconds: child.timeout,
    relayLogs: child.resource_config.deployment.logs !== false,
  }
  return context.tenancy.deployments.run(deploymentIdOf(context), run)
}

/** What is someone else's is never uninstalled, and is run at all only when the blueprint insists. */
async function execute(child: Child, context: OperationContext): Promise<void> {
  const { workflow_id: workflow, resource_config: config } = child
  const { workflow: parentWorkflow, parameters: parents } = context.occasion.execution
  const isRemoval = workflow === 'uninstall'
  if (isRemoval && !context.instance.runtimeProperties.deployment) return
  const id = deploymentIdOf(context)
  const known = await context.tenancy.deployments.find(id)
  const isLeftAlone = isRemoval ? !isOwn(known, context) : config.deployment.external_resource && !config.reexecute
  if (isLeftAlone) return context.log('info', `The deployment '${id}' is left as it is.`)
  const isSideEffect = isRemoval && (parentWorkflow !== 'uninstall' || parents.is_side_effect === true)
  if (isSideEffect && known?.holdsData && !parents.delete_volumes)
    throw new PluginError(
      'invalid',
      `This would delete the disks of the deployment '${id}'. To allow it, set delete_volumes.`,
    )
  const inherited = Object.entries(parents).filter(([name]) =>
    parentWorkflow === workflow ? !FILTERS.includes(name) : isRemoval && name === 'delete_volumes',
  )
  // Its own components may hold disks too.
  const parameters = { ...Object.fromEntries(inherited), ...(isSideEffect && { is_side_effect: true }) }
  await runIn(child, workflow, { ...parameters, ...config.executions_start_args.parameters }, context)
}

const executing = (copy: (child: Child, context: OperationContext) => Promise<void>): ReturnType<typeof task> =>
  task(async (inputs, context) => {
    const child = await settingsOf(Child, inputs, context)
    await execute(child, context)
    if (child.workflow_id !== 'uninstall') await copy(child, context)
  })

const creating = (mayReuse: boolean): ReturnType<typeof task> =>
  task(async (inputs, context) => ensureDeployment(await settingsOf(Child, inputs, context), mayReuse, context))

const upload = task(async (inputs, context) => {
  await refuseOtherManager(context)
  const { blueprint, deployment } = (await settingsOf(Child, inputs, context)).resource_config
  if (!deployment.external_resource) await ensureBlueprint(blueprint, context)
})

const remove = task(async (_inputs, context) => {
  const { instance, tenancy } = context
  const { id } = Object(instance.runtimeProperties.deployment)
  const known = typeof id === 'string' ? await tenancy.deployments.find(id) : undefined
  if (known && isOwn(known, context)) {
    // An install that failed leaves its node unstarted, so nothing has stopped it.
    if (known.hasRemains)
      await execute({ ...(await settingsOf(Child, {}, context)), workflow_id: 'uninstall' }, context)
    await tenancy.deployments.remove(id)
  }
  const blueprint = Object(instance.runtimeProperties.blueprint)
  if (!blueprint.external_resource) await removeBlueprint(blueprint.id, context)
  await removeSecrets(context)
  forgetAttributes(context.instance)
})

/** A blueprint never changes, so the archive as it is now gets an id of its own. */
const update = task(async (given, context) => {
  const { instance, occasion, tenancy } = context
  const child = await settingsOf(Child, given, context)
  const { blueprint, deployment } = child.resource_config
  const known = await tenancy.deployments.find(deploymentIdOf(context))
  if (known && isOwn(known, context)) {
    const stem = blueprint.id ?? instance.id
    const id =
      blueprint.external_resource || !blueprint.blueprint_archive
        ? stem
        : `${stem}-${occasion.execution.id.slice(0, 8)}`
    await ensureBlueprint({ ...blueprint, id }, context)
    const { delete_volumes = false } = occasion.execution.parameters
    await runIn(
      child,
      'update',
      { blueprint_id: id, inputs: deployment.inputs, reset_inputs: true, delete_volumes },
      context,
    )
    if (!blueprint.external_resource) await removeBlueprint(known.blueprintId, context)
  }
  await copyCapabilities(context)
})

export const component = {
  ...observing,
  upload_blueprint: upload,
  create: creating(false),
  execute_start: executing((_child, context) => copyCapabilities(context)),
  delete: remove,
  update,
  heal: task(async (inputs, context) => {
    await runIn(await settingsOf(Child, inputs, context), 'heal', {}, context)
    await copyCapabilities(context)
  }),
}

async function copyOutputs({ resource_config: config }: Child, context: OperationContext): Promise<void> {
  const { instance, tenancy } = context
  const id = deploymentIdOf(context)
  const { outputs: names = {}, all_outputs: takesAll = true } = config.deployment
  const outputs = Object.entries(await tenancy.deployments.evaluate(id, 'outputs'))
    .filter(([name]) => Object.hasOwn(names, name) || (takesAll && Object.keys(names).length === 0))
    .map(([name, value]) => [Object.hasOwn(names, name) ? names[name] : name, value])
  instance.runtimeProperties.deployment = { id, outputs: Object.fromEntries(outputs) }

  const wanted = config.node_instance
  if (!wanted) return
  const proxied = (await tenancy.deployments.instances(id)).filter(
    (one) => (wanted.id ?? one.id) === one.id && (wanted.node?.id ?? one.nodeId) === one.nodeId,
  )
  instance.runtimeProperties.NodeInstanceProxy = Object.fromEntries(
    proxied.map((one) => [one.id, one.runtimeProperties]),
  )
}

export const proxy = {
  upload_blueprint: upload,
  create_deployment: creating(true),
  execute_start: executing(copyOutputs),
  delete_deployment: remove,
}

export const blueprint = {
  upload: task(async (inputs, context) => {
    await refuseOtherManager(context)
    const { resource_config } = await settingsOf(z.object({ resource_config: BlueprintConfig }), inputs, context)
    await ensureBlueprint(resource_config, context)
  }),
  delete: remove,
}
