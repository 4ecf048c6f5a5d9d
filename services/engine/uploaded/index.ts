import { hash } from 'node:crypto'
import { constants, mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Iaas, JsonObject } from '../../../plugins/sdk/index.ts'
import { blobs, type CloudReference, deployments, lockEntries, plugins } from '../../store/index.ts'
import type { Surroundings } from '../engine.ts'
import { packageRoot } from '../package-cache.ts'
import { newestAmong } from '../plugin-versions.ts'
import type { Launch } from './process.ts'

/** An uploaded IaaS plugin, as a lock has it. */
export type Upload = { version: string; digest: string; main: string }

export function versionAsked({ plugin_version: version }: CloudReference): string | undefined {
  return typeof version === 'string' || typeof version === 'number' ? String(version) : undefined
}

export async function newestUpload(
  { store }: Pick<Surroundings, 'store'>,
  tenant: string,
  name: string,
  versions: string | undefined,
): Promise<Upload | undefined> {
  const records = await plugins.named(store.sql, { user: '', roles: new Map([[tenant, 'user']]) }, name)
  const uploads = records.map(({ version, digest, details }) => ({ version, digest, main: JSON.parse(details).main }))
  return newestAmong<Upload>(
    uploads.filter(({ main }) => main),
    versions,
  )
}

/**
 * The one that the deployment has locked, or else the newest that its whole tenant can see, which it then locks. A cloud
 * that names a `plugin_version` gets that one, so an update can move to another.
 */
export async function findUpload(
  { store, clock }: Surroundings,
  { tenant, deployment, cloud }: { tenant: string; deployment?: string; cloud: CloudReference },
): Promise<Upload | undefined> {
  const { iaas: name } = cloud
  const versions = versionAsked(cloud)
  const entry = versions ? `plugin/${name}/${versions}` : `plugin/${name}`
  const locked = deployment && (await lockEntries.find(store.sql, deployment, entry))
  if (locked) return locked as Upload

  const newest = await newestUpload({ store }, tenant, name, versions)
  if (!newest || !deployment) return newest
  return store.transaction(async (tx) => {
    // A sweep looks at the clouds of deployments that are no more.
    if (!(await deployments.findByUid(tx, deployment))) return newest
    if (!(await blobs.addHold(tx, { holder: deployment, digest: newest.digest, createdAt: clock.now() })))
      return undefined
    return (await lockEntries.pin(tx, deployment, entry, newest)) as Upload
  })
}

export async function openUpload(
  surroundings: Surroundings,
  { digest, main }: Upload,
  launch: Omit<Launch, 'root' | 'main'>,
  settings: JsonObject,
): Promise<Iaas> {
  async function keepGuest(source: string): Promise<URL> {
    const folder = join(surroundings.settings.workDir, 'guests')
    const file = join(folder, hash('sha256', source))
    await mkdir(folder, { recursive: true })
    // Not truncated, since another account may be reading the same text from it.
    await writeFile(file, source, { flag: constants.O_CREAT | constants.O_WRONLY })
    return pathToFileURL(file)
  }
  const { openUploaded } = await import('./iaas.ts')
  return openUploaded({ ...launch, root: await packageRoot(surroundings, digest), main }, settings, keepGuest)
}
