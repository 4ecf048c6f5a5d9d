import { z } from 'zod'
import { type Label, type OperationContext, PluginError } from '../sdk/index.ts'
import { makeSecret } from './own-secrets.ts'
import { requireDeployment } from './shared-resource.ts'

// The blueprint and the deployment that a node makes. Each is labelled with its maker as it is made, so a name is never
// taken for proof, and a step that a crash cut short finds its own work.

const mapping = z.record(z.string(), z.json())
const Labels = z
  .array(z.record(z.string(), z.coerce.string()))
  .default([])
  .transform((all) => all.flatMap((one) => Object.entries(one).map(([key, value]) => ({ key, value }))))

export const BlueprintConfig = z.object({
  id: z.string().optional(),
  external_resource: z.boolean().default(false),
  blueprint_archive: z.string().optional(),
  main_file_name: z.string().default('blueprint.yaml'),
  labels: Labels,
})

export const Child = z.object({
  resource_config: z.object({
    blueprint: BlueprintConfig.prefault({}),
    deployment: z
      .object({
        id: z.string().optional(),
        external_resource: z.boolean().default(false),
        auto_inc_suffix: z.boolean().default(false),
        inputs: mapping.default({}),
        labels: Labels,
        logs: z
          .union([z.boolean(), z.object({ redirect: z.boolean().optional() }).transform(({ redirect }) => redirect)])
          .optional(),
        outputs: z.record(z.string(), z.string()).optional(),
        all_outputs: z.boolean().optional(),
      })
      .prefault({}),
    executions_start_args: z.object({ parameters: mapping.default({}) }).prefault({}),
    reexecute: z.boolean().default(false),
    node_instance: z.object({ id: z.string().optional(), node: z.object({ id: z.string() }).optional() }).optional(),
  }),
  secrets: mapping.default({}),
  plugins: z.union([mapping, z.array(z.json())]).default({}),
  workflow_id: z.string().default('install'),
  timeout: z.number().positive().default(1800),
})

export type Child = z.infer<typeof Child>

const MAKER = 'slipway-made-by'
const PARENT = 'csys-obj-parent'
const DEEPEST = 10
const SUFFIXES = 10

const markOf = ({ occasion, instance }: OperationContext): Label => ({
  key: MAKER,
  value: `${occasion.deployment.uid}/${instance.id}`,
})

export const isOwn = (found: { labels: Label[] } | undefined, context: OperationContext): boolean =>
  found?.labels.some(({ key, value }) => key === MAKER && value === markOf(context).value) ?? false

export async function ensureBlueprint(
  config: z.infer<typeof BlueprintConfig>,
  context: OperationContext,
): Promise<void> {
  const { instance, tenancy } = context
  const { id = instance.id, blueprint_archive: archive, main_file_name: mainFile } = config
  instance.runtimeProperties.blueprint = { id, external_resource: config.external_resource }
  await context.save()
  const known = await tenancy.blueprints.find(id)
  if (known && archive && !config.external_resource && !isOwn(known, context))
    context.log('warning', `The blueprint '${id}' exists already, and is used as it is.`)
  if (known) return
  if (config.external_resource || !archive)
    throw new PluginError('invalid', `There is no blueprint '${id}'. Upload it, or give a blueprint_archive.`)
  await tenancy.blueprints.upload({ id, archive, mainFile, labels: [...config.labels, markOf(context)] })
}

/** Any instance of the deployment may be the last to use one that they share. */
export async function removeBlueprint(id: unknown, { tenancy, occasion }: OperationContext): Promise<void> {
  if (typeof id !== 'string') return
  const labels = (await tenancy.blueprints.find(id))?.labels ?? []
  if (labels.some(({ key, value }) => key === MAKER && value.startsWith(`${occasion.deployment.uid}/`)))
    await tenancy.blueprints.remove(id)
}

async function refuseEndless({ tenancy, deploymentId }: OperationContext): Promise<void> {
  let id: string | undefined = deploymentId
  for (let depth = 0; id !== undefined; depth++) {
    if (depth === DEEPEST)
      throw new PluginError('invalid', `Deployments are nested deeper than the limit of ${DEEPEST}.`)
    id = (await tenancy.deployments.find(id))?.labels.find(({ key }) => key === PARENT)?.value
  }
}

/** `mayReuse` takes someone else's deployment of that id as it is. */
export async function ensureDeployment(child: Child, mayReuse: boolean, context: OperationContext): Promise<void> {
  const { instance, tenancy, deploymentId } = context
  const { id: stem = instance.id, inputs, labels, ...config } = child.resource_config.deployment
  const take = (id: string): Promise<void> => ((instance.runtimeProperties.deployment = { id }), context.save())
  if (config.external_resource) return requireDeployment(stem, context).then(() => take(stem))

  await refuseEndless(context)
  if (Object.keys(child.plugins).length > 0)
    context.log('warning', 'Its `plugins` are not uploaded: only an admin may, with `slipway plugins upload`.')
  for (const [name, value] of Object.entries(child.secrets)) await makeSecret(name, value, context)
  for (const id of config.auto_inc_suffix ? Array.from({ length: SUFFIXES }, (_, at) => `${stem}-${at}`) : [stem]) {
    const known = await tenancy.deployments.find(id)
    if (known && !mayReuse && !isOwn(known, context)) continue
    await take(id)
    if (known) return
    const blueprintId = Object(instance.runtimeProperties.blueprint).id
    const marks = [{ key: PARENT, value: deploymentId }, markOf(context)]
    if (await tenancy.deployments.create({ id, blueprintId, inputs, labels: [...labels, ...marks] })) return
  }
  throw new PluginError(
    'invalid',
    `The deployment '${stem}' exists already, and is not this node's. Choose another id.`,
  )
}
