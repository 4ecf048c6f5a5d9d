import { mkdir, rename, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { PluginParts } from '../../client/index.ts'
import { packFolder } from '../../packages/index.ts'
import type { Call } from '../http/route.ts'
import { obtain, type Received } from '../http/uploads.ts'

/** Makes one archive of a wagon and its YAML, as a command line would have before it sent them. */
export async function packParts(call: Call, received: Received, parts: PluginParts): Promise<string> {
  const { file, scratch, signal } = received
  const [folder, archive] = [join(scratch, 'parts'), join(scratch, 'parts.tar.gz')]
  const yaml = join(folder, 'plugin.yaml')
  await mkdir(folder)
  await obtain(call, received, parts.wagon_url, 'invalid_plugin_error')
  await rename(file, join(folder, 'plugin.wgn'))
  if (parts.yaml_url) await obtain(call, { ...received, file: yaml, size: 0 }, parts.yaml_url, 'invalid_plugin_error')
  else if (parts.yaml !== undefined) await writeFile(yaml, parts.yaml)
  await writeFile(archive, packFolder(folder), { signal })
  return archive
}
