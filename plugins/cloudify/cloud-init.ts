import { dump } from 'js-yaml'
import { z } from 'zod'
import { forgetAttributes } from '../kit/operations.ts'
import { Session } from '../kit/scripting/session.ts'
import type { Json, JsonObject } from '../sdk/index.ts'
import { task } from './settings.ts'

const FromPackage = z.object({
  content: z.object({
    resource_type: z.literal('file_resource'),
    resource_name: z.string(),
    template_variables: z.record(z.string(), z.json()).default({}),
  }),
})

async function withContent(file: Json, session: Session): Promise<Json> {
  const wanted = FromPackage.safeParse(file).data?.content
  if (!wanted) return file
  const { resource_name: path, template_variables: variables } = wanted
  const content = await (Object.keys(variables).length > 0 ? session.rendered(path, variables) : session.resource(path))
  return { ...Object(file), content: String(content) }
}

export const cloudInit = {
  update: task(async (inputs, context) => {
    const { runtimeProperties } = context.instance
    const { resource_config, header, encode_base64 } = await context.instance.properties()
    const layers = [resource_config, runtimeProperties.resource_config, inputs.resource_config]
    const config: JsonObject = Object.assign({}, ...layers)
    const session = new Session(context, inputs)
    if (Array.isArray(config.write_files))
      config.write_files = await Promise.all(config.write_files.map((file) => withContent(file, session)))
    const text = (typeof header === 'string' && header ? `${header}\n` : '') + dump(config, { lineWidth: -1 })
    const cloudConfig = encode_base64 ? Buffer.from(text).toString('base64') : text
    // Indented or encoded, a secret in it would no longer be known for one.
    if (context.holdsSecret(config)) context.conceal(cloudConfig)
    Object.assign(runtimeProperties, {
      resource_config: config,
      cloud_config: cloudConfig,
      json_config: JSON.stringify(config),
    })
  }),
  delete: task(async (_inputs, context) => forgetAttributes(context.instance)),
}
