import { createHash, hash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { ApiError, type Client, unless } from '../client/index.ts'
import type { Source } from './package-source.ts'

// A blueprint never changes. So `install --update` uploads a changed package under an id of its own, `kube-1a2b3c4d5e6f`
// for `kube`, and does not upload an unchanged one at all.

export const firstRevisionOf = (id: string): string => id.replace(/-[\da-f]{12}$/, '')

export async function revisionFor(
  { blueprints }: Client,
  { id, mainFile }: Source,
  file: string,
  inUse: string | undefined,
): Promise<{ id: string; isUploaded: boolean }> {
  const first = await unless('not_found_error', blueprints.get(id))
  if (!first) return { id, isUploaded: false }
  const content = createHash('sha256')
  await pipeline(createReadStream(file), content)
  const digest = content.digest('hex')
  // The one in use comes first: a refresh of the lock may have given it newer imports.
  const isRevision = inUse !== undefined && inUse !== id && firstRevisionOf(inUse) === id
  const same = [...(isRevision ? [await blueprints.get(inUse)] : []), first].find(
    (known) => known.digest === digest && known.main_file_name === (mainFile ?? 'blueprint.yaml'),
  )
  if (same) return { id: same.id, isUploaded: true }
  const revision = `${id}-${hash('sha256', `${digest} ${mainFile}`).slice(0, 12)}`
  return { id: revision, isUploaded: (await unless('not_found_error', blueprints.get(revision))) !== undefined }
}

const REASONS_TO_KEEP = ['dependent_exists_error', 'blueprint_in_use', 'forbidden_error', 'not_found_error']

/** Deletes a blueprint, unless something uses it or others share it. Says whether it did. */
export async function dropUnused({ blueprints }: Client, id: string): Promise<boolean> {
  try {
    if ((await blueprints.get(id)).visibility === 'global') return false
    await blueprints.delete(id)
    return true
  } catch (error) {
    if (error instanceof ApiError && REASONS_TO_KEEP.includes(error.code)) return false
    throw error
  }
}
