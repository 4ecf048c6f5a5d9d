import { readdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { isMapping, parseYaml } from '../dsl/index.ts'
import { Folder } from './folder.ts'
import { SHIPPED } from './shipped.ts'

const MOST_LISTED = 500

/** `isBlueprint` is a guess that a file could be the main one: those that it imports need state no version. */
export type YamlFile = { name: string; isBlueprint: boolean }

type Shipped = { package: string; folder: string; file: string; description: string }

/** The YAML files of an unpacked package, shallowest first. */
export async function yamlFilesOf(rootDir: string): Promise<YamlFile[]> {
  const folder = new Folder(rootDir)
  const files: YamlFile[] = []
  for (const name of (await folder.yamlFiles()).slice(0, MOST_LISTED)) {
    // Why it cannot be read is told to whoever chooses it.
    const text = await folder.read(name).catch(() => '')
    files.push({ name, isBlueprint: text?.includes('tosca_definitions_version') ?? false })
  }
  return files
}

/** The main files of the packages that come with Slipway. */
export async function shippedBlueprints(): Promise<Shipped[]> {
  const shipped: Shipped[] = []
  for (const entry of await readdir(SHIPPED, { withFileTypes: true })) {
    if (!entry.isDirectory() || entry.name === 'types') continue
    const folder = join(SHIPPED, entry.name)
    for (const { name } of (await yamlFilesOf(folder)).filter(({ isBlueprint }) => isBlueprint)) {
      const document = parseYaml({ name, text: (await new Folder(folder).read(name)) ?? '' })
      const description = isMapping(document) && typeof document.description === 'string' ? document.description : ''
      shipped.push({ package: entry.name, folder, file: name, description })
    }
  }
  return shipped
}

/** `install`'s arguments for the shipped blueprint that takes the place of one of the Cloudify Kubernetes Provider's. */
export async function successorOf(mainFile: string): Promise<string[]> {
  const name = basename(mainFile)
  const hasInputs = new Folder(join(SHIPPED, 'from-cloudify')).has(name)
  const main = join(SHIPPED, 'kubernetes', hasInputs ? name : 'local.yaml')
  return hasInputs ? [main, '-i', join(SHIPPED, 'from-cloudify', name)] : [main]
}
