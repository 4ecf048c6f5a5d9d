import { join } from 'node:path'
import { z } from 'zod'
import { SLIPWAY_API } from '../../client/paths.ts'
import { shippedBlueprint, stagedPackage, stageParams } from '../../client/schemas/blueprints.ts'
import { byId, itemsOf } from '../../client/schemas/common.ts'
import { isUsersFault } from '../../engine/parsing.ts'
import { Refusal } from '../../engine/refusal.ts'
import { shippedBlueprints, unpack, type YamlFile, yamlFilesOf } from '../../packages/index.ts'
import { checked, type Route, route } from '../http/route.ts'
import { obtain, type Received, withUpload } from '../http/uploads.ts'
import { stage, unstage } from '../staging.ts'

const URL = `${SLIPWAY_API}/packages`

async function filesIn({ file, scratch }: Received): Promise<YamlFile[]> {
  const root = await unpack(file, join(scratch, 'package')).catch((error: unknown) => {
    throw isUsersFault(error) ? new Refusal('invalid_blueprint_error', error.message) : error
  })
  const files = await yamlFilesOf(root)
  if (files.length > 0) return files
  throw new Refusal(
    'invalid_blueprint_error',
    'The package has no YAML file. Pack the folder that holds the blueprint.',
  )
}

export const packageRoutes: Route[] = [
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/shipped-blueprints`,
    summary: 'List the blueprints that come with Slipway',
    access: 'viewer',
    reply: itemsOf(shippedBlueprint),
    handle: async () => ({ items: (await shippedBlueprints()).map(({ folder: _folder, ...shown }) => shown) }),
  }),
  route({
    method: 'POST',
    url: URL,
    summary: 'Stage a package, and list its YAML files',
    access: 'user',
    upload: { form: stageParams },
    reply: stagedPackage,
    status: 201,
    handle: (call) =>
      withUpload(call, async (received) => {
        const url = checked(stageParams, received.fields).blueprint_archive_url
        await obtain(call, received, url, 'invalid_blueprint_error')
        const files = (await filesIn(received)).map(({ name, isBlueprint }) => ({ name, is_blueprint: isBlueprint }))
        received.signal.throwIfAborted()
        return { id: await stage(call, received.file), files }
      }),
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Drop a staged package',
    access: 'user',
    params: byId,
    reply: z.object({}),
    handle: (call) => unstage(call, call.params.id).then(() => ({})),
  }),
]
