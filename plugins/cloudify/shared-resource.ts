import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { forgetAttributes } from '../kit/operations.ts'
import { type Json, type JsonObject, type Neighbour, type OperationContext, PluginError } from '../sdk/index.ts'
import { refuseOtherManager, settingsOf, task } from './settings.ts'

const Shared = z.object({ resource_config: z.object({ deployment: z.object({ id: z.string() }) }) })
const Run = z.object({
  workflow_id: z.string(),
  parameters: z.record(z.string(), z.json()).default({}),
  timeout: z.number().positive().default(10),
})

export async function requireDeployment(id: string, { tenancy }: OperationContext): Promise<Neighbour> {
  const found = await tenancy.deployments.find(id)
  if (found) return found
  throw new PluginError('invalid', `There is no deployment '${id}'. Install it first.`)
}

/** Of the deployment that the instance stands for. */
export function deploymentIdOf({ instance }: OperationContext): string {
  const { id } = Object(instance.runtimeProperties.deployment)
  if (typeof id === 'string') return id
  throw new PluginError('invalid', `${instance.id} is not installed.`)
}

export async function copyCapabilities(context: OperationContext): Promise<void> {
  const { instance, tenancy } = context
  instance.runtimeProperties.capabilities = await tenancy.deployments.evaluate(deploymentIdOf(context), 'capabilities')
}

/** The tasks of any node that stands for another deployment. */
export const observing = {
  refresh: task((_inputs, context) => copyCapabilities(context)),
  async check_drift(_inputs: JsonObject, context: OperationContext): Promise<Json> {
    const now = await context.tenancy.deployments.evaluate(deploymentIdOf(context), 'capabilities')
    const copied: JsonObject = Object(context.instance.runtimeProperties.capabilities)
    return Object.keys({ ...copied, ...now }).filter((name) => !isDeepStrictEqual(copied[name], now[name]))
  },
  check_status: task(async (_inputs, context) => {
    const id = deploymentIdOf(context)
    if (!(await requireDeployment(id, context)).isInstalled)
      throw new PluginError('invalid', `The deployment '${id}' is not installed.`)
  }),
}

export const sharedResource = {
  ...observing,
  connect_deployment: task(async (inputs, context) => {
    await refuseOtherManager(context)
    const { id } = (await settingsOf(Shared, inputs, context)).resource_config.deployment
    await requireDeployment(id, context)
    context.instance.runtimeProperties.deployment = { id }
    await context.save()
    await context.tenancy.deployments.setUsed(id, true)
    await copyCapabilities(context)
  }),
  disconnect_deployment: task(async (_inputs, context) => {
    if (context.instance.runtimeProperties.deployment)
      await context.tenancy.deployments.setUsed(deploymentIdOf(context), false)
    forgetAttributes(context.instance)
  }),
  execute_workflow: task(async (inputs, context) => {
    const { workflow_id: workflow, parameters, timeout: seconds } = await settingsOf(Run, inputs, context)
    await context.tenancy.deployments.run(deploymentIdOf(context), { workflow, parameters, seconds, relayLogs: true })
    await copyCapabilities(context)
  }),
}
