// A cache of a test's own, in which the local cloud's `debian-12` can be made to mean another image.
import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { currentImage } from '../../plugins/local/image/index.ts'
import { cacheDir } from './cache.ts'

export const FIRST = await currentImage({ cacheDir, stateDir: '', progress: () => {} })
/** The second is the first by another id. No machine starts from the hollow one. */
export const [SECOND, HOLLOW] = ['2', 'f'].map((digit) => `debian-12-${digit.repeat(16)}`)

export function movingImage(t: { teardown(step: () => unknown): void }) {
  const cache = mkdtempSync('/var/tmp/slipway-cache-')
  t.teardown(() => rmSync(cache, { recursive: true }))
  const recipes = readdirSync(join(cacheDir, 'images')).filter(
    (name) => name.startsWith('recipe-') && readlinkSync(join(cacheDir, 'images', name)) === FIRST,
  )
  mkdirSync(join(cache, 'images', HOLLOW), { recursive: true })
  for (const name of ['artifacts', 'binaries']) symlinkSync(join(cacheDir, name), join(cache, name))
  for (const id of [FIRST, SECOND]) symlinkSync(join(cacheDir, 'images', FIRST), join(cache, 'images', id))
  function publishImage(id: string) {
    for (const link of recipes.map((name) => join(cache, 'images', name))) {
      rmSync(link, { force: true })
      symlinkSync(id, link)
    }
  }
  publishImage(FIRST)
  return { settings: { SLIPWAY_CACHE: cache }, publishImage }
}
