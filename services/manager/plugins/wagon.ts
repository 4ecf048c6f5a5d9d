import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { id, text } from '../../client/schemas/common.ts'
import { LIMITS, parseYaml } from '../../dsl/index.ts'
import { isUsersFault } from '../../engine/parsing.ts'
import { Refusal } from '../../engine/refusal.ts'
import { unpack } from '../../packages/index.ts'
import { parseJson } from '../http/json-body.ts'
import { checked } from '../http/route.ts'
import { readNodePlugin } from './node-plugin.ts'

const optional = text.nullable().default(null)

/** A wagon's package.json, which is where a plugin's name and version come from. */
const manifest = z.object({
  package_name: id,
  package_version: text.min(1),
  archive_name: optional,
  supported_platform: text.nullish(),
  supported_python_versions: z.array(text).default([]),
  wheels: z.array(text).default([]),
  build_server_os_properties: z
    .object({ distribution: optional, distribution_release: optional, distribution_version: optional })
    .prefault({}),
})

/** Only an npm package has a `main` file. `archive` is what is to be stored. */
export type Wagon = { manifest: z.infer<typeof manifest> & { main?: string }; definition: string; archive: string }

const NO_DEFINITION = 'plugins: {}\n'

const invalid = (why: string): Refusal => new Refusal('invalid_plugin_error', `This is not a plugin: ${why}`)

async function readSmall(folder: string, name: string): Promise<string> {
  const found = await stat(join(folder, name)).catch(() => undefined)
  if (!found?.isFile()) throw invalid(`it has no ${name}.`)
  if (found.size > LIMITS.fileSize) throw invalid(`${name} is larger than ${LIMITS.fileSize / 2 ** 20} MB.`)
  return new TextDecoder().decode(await readFile(join(folder, name)))
}

const isNpms = (packageJson: unknown): boolean =>
  'name' in Object(packageJson) && !('package_name' in Object(packageJson))

async function asWagon(root: string, packageJson: unknown, archive: string): Promise<Wagon> {
  const { name, version, main } = await readNodePlugin(root, packageJson)
  const described = manifest.parse({ package_name: name, package_version: version })
  return { manifest: { ...described, main }, definition: NO_DEFINITION, archive }
}

/** Reads an archive of a wagon and its YAML, or a bare wagon that has its YAML inside. An npm package may be the wagon. */
export async function readWagon(archive: string, scratch: string): Promise<Wagon> {
  try {
    const root = await unpack(archive, join(scratch, 'plugin'))
    const names = (await readdir(root)).sort()
    const wagons = names.filter((name) => name.endsWith('.wgn'))
    if (wagons.length > 1) throw invalid(`it has ${wagons.length} wagons. Upload one at a time.`)
    const wagon = wagons[0] ? await unpack(join(root, wagons[0]), join(scratch, 'wagon')) : root
    const packageJson = parseJson(await readSmall(wagon, 'package.json'), 'package.json')
    if (isNpms(packageJson)) return await asWagon(wagon, packageJson, wagons[0] ? join(root, wagons[0]) : archive)
    const wheels = (await readdir(join(wagon, 'wheels')).catch(() => [])).filter((file) => file.endsWith('.whl'))
    const described = { ...checked(manifest, packageJson), ...(wheels.length > 0 && { wheels }) }

    // Late plugins have one file for each version of the language, of which plugin.yaml fits the most blueprints.
    const name = names.includes('plugin.yaml') ? 'plugin.yaml' : names.find((file) => /\.ya?ml$/i.test(file))
    if (!name) throw invalid('it has no plugin.yaml beside the wagon. Upload that too: on the command line, with -y.')
    const definition = await readSmall(root, name)
    parseYaml({ name, text: definition })
    return { manifest: described, definition, archive }
  } catch (error) {
    const isManifests = error instanceof Refusal && error.code === 'bad_parameters_error'
    if (isManifests) throw invalid(`its wagon's package.json is wrong. ${error.message}`)
    throw isUsersFault(error) ? invalid(error.message) : error
  }
}
