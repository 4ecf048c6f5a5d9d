import { createHash } from 'node:crypto'
import { mkdir, readFile, readlink, rename, rm, symlink } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { run, searchPath } from '../../kit/run.ts'
import { type Host, PluginError } from '../../sdk/index.ts'
import { begin, type Call, tool } from '../host/call.ts'
import { exists, ifPresent } from '../host/files.ts'
import { withLock } from '../host/lock.ts'
import { architecture, requireRoot } from '../host/platform.ts'

export const IMAGE_NAME = 'debian-12'
/** Ubuntu trusts only its own archive, so the build names Debian's keys itself. */
export const DEBIAN_KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg'

const RECIPE = fileURLToPath(new URL('build.sh', import.meta.url))
const IMAGE_ID = /^debian-12-[0-9a-f]{16}$/

/** The id of the image that the current recipe has made, if the cache has one. */
export async function currentImage(host: Host): Promise<string | undefined> {
  const id = await ifPresent(readlink(await currentLink(host)))
  return id && (await exists(join(imagesDir(host), id))) ? id : undefined
}

export function checkImageName(name: string): void {
  if (name !== IMAGE_NAME) throw new PluginError('invalid', `There is no image "${name}". Use ${IMAGE_NAME}.`)
}

export async function resolveImage(name: string, host: Host, signal: AbortSignal): Promise<string> {
  checkImageName(name)
  const cached = await currentImage(host)
  if (cached) return cached
  requireRoot()
  host.progress(`Building the machine image ${IMAGE_NAME}. This takes a minute or two, once.`)
  await mkdir(imagesDir(host), { recursive: true })
  return withLock(imagesDir(host), begin(signal), async (call) => (await currentImage(host)) ?? build(host, call))
}

/** The root tree of exactly that image. */
export async function imageRoot(id: string, host: Host): Promise<string> {
  const root = join(imagesDir(host), id, 'root')
  if (IMAGE_ID.test(id) && (await exists(root))) return root
  throw new PluginError(
    'invalid',
    `The image "${id}" is not in ${imagesDir(host)}. Put it back, or move to the current image with \`slipway deployments update --refresh-lock\`.`,
  )
}

async function build(host: Host, call: Call): Promise<string> {
  const draft = join(imagesDir(host), 'draft')
  const root = join(draft, 'root')
  await rm(draft, { recursive: true, force: true })
  // The tree has set-user-id programs, which the host's users must not reach.
  await mkdir(draft, { mode: 0o700 })
  try {
    // Its own mount namespace takes the build's mounts away however it ends. The environment may name a proxy.
    await run('unshare', ['--mount', 'bash', RECIPE, root, architecture(), DEBIAN_KEYRING], {
      signal: call.signal,
      descriptors: call.locks,
      env: { ...process.env, PATH: searchPath() },
    })
    const id = `${IMAGE_NAME}-${await fingerprint(RECIPE, join(root, 'var/lib/dpkg/status'))}`
    await tool(call, ['sync', '--file-system', root])
    if (!(await exists(join(imagesDir(host), id)))) await rename(draft, join(imagesDir(host), id))
    const link = await currentLink(host)
    await rm(link, { force: true })
    await symlink(id, link)
    return id
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
}

function imagesDir(host: Host): string {
  return resolve(host.cacheDir, 'images')
}

async function currentLink(host: Host): Promise<string> {
  return join(imagesDir(host), `recipe-${await fingerprint(RECIPE)}`)
}

async function fingerprint(...paths: string[]): Promise<string> {
  const hash = createHash('sha256')
  for (const path of paths) hash.update(await readFile(path))
  return hash.digest('hex').slice(0, 16)
}
