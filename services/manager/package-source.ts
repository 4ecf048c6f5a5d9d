import { writeFile } from 'node:fs/promises'
import { unescape } from 'node:querystring'
import type { UploadParams } from '../client/index.ts'
import type { Archive } from '../engine/blueprints.ts'
import { found, Refusal } from '../engine/refusal.ts'
import { packFolder, shippedBlueprints } from '../packages/index.ts'
import type { Call } from './http/route.ts'
import { obtain, type Received } from './http/uploads.ts'
import { copyStaged } from './staging.ts'

type Source = Pick<
  UploadParams,
  'application_file_name' | 'blueprint_archive_url' | 'staged_package' | 'shipped_package'
>

async function packShipped(name: string, toFile: string): Promise<void> {
  const shipped = (await shippedBlueprints()).find((one) => one.package === name)
  await writeFile(toFile, packFolder(found(shipped, 'Shipped package', name).folder))
}

/** The package that a request brings or names, as a file on this computer. */
export async function archiveOf(call: Call, received: Received, source: Source): Promise<Archive> {
  const { file, size, signal } = received
  const { blueprint_archive_url: url, staged_package: staged, shipped_package: shipped } = source
  if ((staged || shipped) && [size, url, staged, shipped].filter(Boolean).length > 1)
    throw new Refusal('bad_parameters_error', 'Give only one of an archive, a URL, staged_package and shipped_package.')
  if (staged) await copyStaged(call, staged, file)
  else if (shipped) await packShipped(shipped, file)
  else await obtain(call, received, url, 'invalid_blueprint_error')
  // Cloudify's client escapes the name as for a URL, in a form too.
  const mainFile = unescape(source.application_file_name ?? '').replaceAll('\0', '') || undefined
  return { file, mainFile, signal }
}
