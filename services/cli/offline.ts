import { join } from 'node:path'
import type { ReadOptions, ReadPackage } from '../packages/index.ts'
import { FILENAME_FLAG, type Naming, sourceOf, withArchive } from './package-source.ts'
import type { Session } from './session.ts'
import { setting } from './settings.ts'
import { flag } from './spec.ts'
import { withFolder } from './upload.ts'

export type Offline = Naming & { path: string; importMap?: string }

export const OFFLINE_FLAGS = [
  FILENAME_FLAG,
  flag('--import-map <file>', 'A JSON object from import to file, which wins over all else'),
]

/** Parses a package here, with no manager. */
export async function readOffline(
  session: Session,
  given: Offline,
  plugin?: ReadOptions['plugin'],
): Promise<ReadPackage> {
  const source = await sourceOf(given.path, given)
  const [{ readImportMap, readPackage, unpack }, { formatProblem }] = await Promise.all([
    import('../packages/index.ts'),
    import('../dsl/index.ts'),
  ])
  const mapFile = given.importMap ?? setting('SLIPWAY_IMPORT_MAP')
  const options = {
    importMap: mapFile ? await readImportMap(mapFile) : {},
    allow: 'any' as const,
    ...(plugin && { plugin }),
  }
  const parsed = await (source.kind === 'folder'
    ? readPackage(source.location, source.mainFile, options)
    : withArchive(session, source, (file) =>
        withFolder(async (folder) =>
          readPackage(await unpack(file, join(folder, 'package')), source.mainFile, options),
        ),
      ))
  for (const warning of parsed.warnings) session.out.notice(formatProblem(warning, 'warning'))
  return parsed
}
