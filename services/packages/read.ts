import { dirname, posix, resolve } from 'node:path'
import { type Blueprint, nearest, type Problem, parseBlueprint } from '../dsl/index.ts'
import { PackageError, reasonOf } from './errors.ts'
import { readText } from './files.ts'
import { Folder } from './folder.ts'
import { type ImportMap, PackageLoader, type ReadOptions, type StoredImport } from './loader.ts'

export interface ReadPackage {
  blueprint: Blueprint
  warnings: Problem[]
  mainFile: string
  /** Every import from outside the package, apart from the built-in ones. */
  imports: StoredImport[]
}

const DEFAULT_MAIN_FILE = 'blueprint.yaml'
const MOST_LISTED = 30

/** Parses an unpacked package. Throws a PackageError if it lacks the main file, and a BlueprintError for the rest. */
export async function readPackage(
  rootDir: string,
  mainFile: string | undefined,
  options: ReadOptions = {},
): Promise<ReadPackage> {
  const folder = new Folder(rootDir)
  const main = await findMainFile(folder, mainFile)
  const loader = new PackageLoader(folder, main, options)
  return { ...(await parseBlueprint(main, loader)), mainFile: main, imports: loader.imports }
}

async function findMainFile(folder: Folder, named: string | undefined): Promise<string> {
  const wanted = posix.normalize(named || DEFAULT_MAIN_FILE)
  if (!posix.isAbsolute(wanted) && folder.has(wanted)) return wanted
  const files = await folder.yamlFiles()
  const [only, ...others] = files.filter((file) => !file.includes('/'))
  if (!named && only && others.length === 0) return only
  if (files.length === 0) throw new PackageError(`the package has no '${wanted}', nor any other YAML file`)
  const match =
    nearest(wanted, files) ?? files.find((file) => file.startsWith(`${wanted}.`) || file.endsWith(`/${wanted}`))
  const listed = [...files.slice(0, MOST_LISTED), ...(files.length > MOST_LISTED ? ['…'] : [])].join(', ')
  const advice = match ? `did you mean '${match}'? It has` : 'choose one with --blueprint-filename:'
  throw new PackageError(`the package has no '${wanted}'; ${advice} ${listed}`)
}

/** Reads a JSON object from import string to file. Relative paths start at the map's own folder. */
export async function readImportMap(file: string): Promise<ImportMap> {
  const refusal = (why: string): PackageError => new PackageError(`cannot use the import map ${file}: ${why}`)
  let map: unknown
  try {
    map = JSON.parse(await readText(file))
  } catch (error) {
    throw refusal(error instanceof SyntaxError ? `it is not JSON (${error.message})` : reasonOf(error))
  }
  if (typeof map !== 'object' || map === null || Array.isArray(map)) {
    throw refusal('it must be a JSON object, such as {"plugin:example": "example/plugin.yaml"}')
  }
  return Object.fromEntries(
    Object.entries(map).map(([reference, path]: [string, unknown]) => {
      if (typeof path !== 'string') throw refusal(`'${reference}' must map to the path of a file`)
      return [reference, resolve(dirname(file), path)]
    }),
  )
}
