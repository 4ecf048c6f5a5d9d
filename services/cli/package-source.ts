import { existsSync } from 'node:fs'
import { stat, writeFile } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import type { UploadedBlueprint, UploadParams } from '../client/index.ts'
import { SHIPPED } from '../packages/shipped.ts'
import type { Session } from './session.ts'
import { CliError, flag } from './spec.ts'
import { uploading, withFolder } from './upload.ts'

export type Naming = { blueprintId?: string | undefined; blueprintFilename?: string | undefined }

export const FILENAME_FLAG = flag(
  '-n, --blueprint-filename <file>',
  "The package's main file (default: blueprint.yaml)",
)
export const BLUEPRINT_ID_FLAG = flag('-b, --blueprint-id <id>', "The blueprint's id (default: the package's name)")

/** A package as its user named it: a folder, a main file in one, an archive, or an archive's URL. */
export type Source = { kind: 'folder' | 'archive' | 'url'; location: string; mainFile: string | undefined; id: string }

const SHIPPED_PREFIX = 'slipway:'
const ARCHIVE_ENDING = /\.(tar(\.gz|\.bz2)?|tgz|zip)$/i
const YAML_ENDING = /\.ya?ml$/i

/** As cfy derives it, and then made fit to be an id. */
function defaultId(name: string, mainFile: string | undefined): string {
  const stem = mainFile && mainFile !== 'blueprint.yaml' ? `.${basename(mainFile).replace(YAML_ENDING, '')}` : ''
  return `${name}${stem}`.replaceAll(/[^a-z\d.-]+/gi, '-').replace(/^(?![a-z])/i, 'blueprint-')
}

/** `slipway:hello` is a package that comes with Slipway, wherever that is installed. */
async function locationOf(given: string): Promise<string> {
  if (!given.startsWith(SHIPPED_PREFIX)) return given
  const path = join(SHIPPED, given.slice(SHIPPED_PREFIX.length))
  if (path !== SHIPPED && existsSync(path)) return path
  const names = (await (await import('../packages/contents.ts')).shippedBlueprints()).map((one) => one.package)
  throw new CliError(`Slipway comes with no ${given}. It has ${[...new Set(names)].join(', ')}.`)
}

function missing(path: string): CliError {
  const name = /^(?:blueprints\/)?([\w-]+)(?:\/|\.tar\.gz)?$/.exec(path)?.[1]
  const hint =
    name && existsSync(join(SHIPPED, name)) ? ` The one that comes with Slipway is ${SHIPPED_PREFIX}${name}.` : ''
  return new CliError(`There is no file or folder ${path}.${hint}`)
}

export async function sourceOf(given: string, { blueprintId, blueprintFilename: mainFile }: Naming): Promise<Source> {
  const path = await locationOf(given)
  const source = (kind: Source['kind'], location: string, name: string, main = mainFile): Source => ({
    kind,
    location,
    mainFile: main,
    id: blueprintId ?? defaultId(name.replace(ARCHIVE_ENDING, ''), mainFile),
  })
  if (/^https?:\/\//i.test(path)) return source('url', path, basename(URL.parse(path)?.pathname ?? ''))
  const found = await stat(path).catch(() => undefined)
  if (!found) throw missing(path)
  if (found.isDirectory()) return source('folder', path, basename(resolve(path)))
  if (!YAML_ENDING.test(path)) return source('archive', path, basename(path))
  if (mainFile && mainFile !== basename(path))
    throw new CliError(`${path} is a main file already. With -n, give its folder.`)
  return source('folder', dirname(path), basename(dirname(resolve(path))), basename(path))
}

/**
 * Gives `work` the package as an archive on this computer. A URL is downloaded here rather than by the manager, so it
 * may be any that the user can reach.
 */
export function withArchive<Result>(
  session: Session,
  { kind, location }: Source,
  work: (file: string) => Promise<Result>,
): Promise<Result> {
  const signal = session.interrupted
  if (kind === 'archive') return work(location)
  return withFolder(async (folder) => {
    const file = join(folder, 'package')
    if (kind === 'url')
      await (await import('../packages/download.ts')).download(location, file, { allow: 'any', signal })
    else await writeFile(file, (await import('../packages/archives/pack.ts')).packFolder(location), { signal })
    return work(file)
  })
}

/** The manager unescapes it, since cfy escapes it. */
export const mainFileParam = ({ mainFile }: Source): string | undefined => mainFile && encodeURI(mainFile)

/** Uploads the archive of a source as a blueprint, and prints its warnings. */
export async function uploadBlueprint(
  session: Session,
  source: Source,
  file: string,
  traits: Pick<UploadParams, 'labels' | 'visibility'>,
): Promise<UploadedBlueprint> {
  const { blueprints } = await session.client()
  const params = { application_file_name: mainFileParam(source), ...traits }
  const blueprint = await uploading(session, file, (upload) =>
    blueprints.upload(source.id, params, upload, session.interrupted),
  )
  for (const warning of blueprint.warnings) session.out.notice(warning)
  return blueprint
}
