import { stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Tenancy } from '../../../plugins/sdk/index.ts'
import { download, packFolder } from '../../packages/index.ts'
import { type BlueprintRecord, blueprints, deployments, labels } from '../../store/index.ts'
import { deleteBlueprint, isImported, uploadBlueprint } from '../blueprints.ts'
import { Refusal } from '../refusal.ts'
import { withScratch } from '../scratch.ts'
import { checkedId, type Errand, isMade, refuseForeign, visibilityFor, visible } from './errand.ts'

/** How a blueprint names its own archive, by where Cloudify's manager kept that. */
const OWN_ARCHIVE = /^(\.\.\/){3}uploaded-blueprints\//

export async function visibleBlueprint(errand: Errand, id: string): Promise<BlueprintRecord | undefined> {
  return visible(errand, await blueprints.find(errand.engine.store.sql, errand.caller.tenant, id))
}

async function archiveAt({ engine, signal, packageFile }: Errand, source: string, scratch: string): Promise<string> {
  const file = join(scratch, 'archive')
  if (/^https?:\/\//i.test(source))
    return download(source, file, { allow: engine.settings.fetchAllow, signal }).then(() => file)
  const path = await packageFile(OWN_ARCHIVE.test(source) ? '.' : source)
  const found = await stat(path).catch(() => undefined)
  if (!found)
    throw new Refusal('not_found_error', `The package has no '${source}'. Name a URL, or an archive or a folder in it.`)
  if (!found.isDirectory()) return path
  await writeFile(file, packFolder(path), { signal })
  return file
}

export function blueprintsOf(errand: Errand): Tenancy['blueprints'] {
  const { engine, caller, signal } = errand
  const { sql } = engine.store
  return {
    async find(id) {
      const record = await visibleBlueprint(errand, id)
      return record && { labels: await labels.of(sql, record.uid) }
    },
    upload: ({ id, archive, ...rest }) =>
      withScratch(engine, async (scratch) => {
        const upload = {
          ...rest,
          id: checkedId(id, 'blueprint'),
          file: await archiveAt(errand, archive, scratch),
          signal,
        }
        return isMade(uploadBlueprint(engine, caller, { ...upload, visibility: visibilityFor(errand) }))
      }),
    async remove(id) {
      const record = await visibleBlueprint(errand, id)
      if (!record) return
      refuseForeign(errand, record, `The blueprint '${id}'`)
      const isUsed =
        (await deployments.ofBlueprint(sql, record.uid)).length > 0 ||
        (await isImported(engine, record, `blueprint:${id}`))
      if (!isUsed) await deleteBlueprint(engine, record)
    },
  }
}
