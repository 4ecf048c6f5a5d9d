import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { showPath } from '../graph.ts'
import { type Budget, LIMITS, overLimit } from '../limits.ts'
import type { Loader, Source } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { describe, isMapping } from '../scalars.ts'
import { conform } from '../syntax/conform.ts'
import { DSL_VERSIONS, type Document, LATEST_VERSION, RAISE_VERSION } from '../syntax/grammar.ts'
import { DELIMITER } from '../syntax/namespaces.ts'
import { readYaml } from '../yaml/read.ts'

/** The import that brings Cloudify's base types. */
export const BASE_TYPES = 'cloudify/types/types.yaml'

/** One inclusion of a file. A file that is imported under two namespaces is included twice. */
export interface File {
  source: Source
  document: Document
  namespace?: string
  /** It defines `cloudify.nodes.Root`. */
  isBaseTypes: boolean
  /** How it was imported; absent for the main file. */
  origin?: Import
}

export interface Import {
  importer: File
  /** Without its namespace. */
  reference: string
  /** The namespace that this import adds to its importer's. */
  prefix?: string
  /** For the plugins that the imported file defines. */
  properties?: JsonObject
  site?: Site
}

export interface Files {
  /** The main file, and then its imports, breadth first. */
  files: File[]
  /** The main file's minor DSL version, which decides for all. */
  version: number
  importedBlueprints: Record<string, string>
  /** False if a file could not be read: any name might be one that it defines. */
  complete: boolean
}

/** Reads a blueprint's main file and all that it imports. */
export class FileReader {
  readonly #loader: Loader
  readonly #problems: Problems
  readonly #budget: Budget
  readonly #contents = new Map<string, JsonObject | undefined>()
  readonly #included = new Set<string>()
  readonly #result: Files = { files: [], version: LATEST_VERSION, importedBlueprints: {}, complete: true }
  #imports = 0

  constructor(loader: Loader, problems: Problems, budget: Budget) {
    this.#loader = loader
    this.#problems = problems
    this.#budget = budget
  }

  async read(mainFile: string): Promise<Files> {
    const source = await this.#load(mainFile)
    const content = source && this.#content(source)
    if (!content) return this.#result
    this.#result.version = this.#mainVersion(content)
    this.#include(source, content)
    const { files } = this.#result
    for (const file of files) for (const entry of this.#importsOf(file)) await this.#import(entry)
    const builtIn = files.find((file) => file.source.builtIn)
    const lacksBaseTypes = builtIn && !files.some((file) => file.isBaseTypes)
    if (lacksBaseTypes) await this.#import({ importer: builtIn, reference: BASE_TYPES })
    return this.#result
  }

  #mainVersion(main: JsonObject): number {
    const declared = main.tosca_definitions_version ?? null
    if (declared === null) {
      const hint = `start the file with "tosca_definitions_version: ${DSL_VERSIONS[LATEST_VERSION]}"`
      this.#problems.report('version', "the main file has no 'tosca_definitions_version'", [main], hint)
    }
    const version = minorOf(declared) ?? LATEST_VERSION
    if (version < 2 && main.dsl_definitions) {
      this.#problems.report(
        'version',
        `'dsl_definitions' needs ${DSL_VERSIONS[2]}`,
        [main, 'dsl_definitions', 'key'],
        RAISE_VERSION,
      )
    }
    return version
  }

  *#importsOf(importer: File): Generator<Import> {
    const { imports = [] } = importer.document
    const seen = new Set<string>()
    for (const [index, entry] of imports.entries()) {
      const site: Site = [imports, index]
      const [only, ...others] = typeof entry === 'string' ? [[entry, undefined] as const] : Object.entries(entry)
      if (!only || others.length > 0) {
        this.#fail('an import with properties is a mapping with one key', site)
        continue
      }
      const [text, properties] = only
      if (seen.has(text) && !importer.origin) this.#problems.report('import', `'${text}' is imported twice`, site)
      seen.add(text)
      const [, prefix, reference = text] = /^([^/:]+)--(.+)$/s.exec(text) ?? []
      if (prefix?.includes(DELIMITER)) this.#fail(`the namespace '${prefix}' cannot contain '${DELIMITER}'`, site)
      else yield { importer, reference, prefix, properties, site }
    }
  }

  async #import(entry: Import): Promise<void> {
    if (++this.#imports > LIMITS.imports) {
      throw overLimit(`'${entry.reference}' is past the limit of ${LIMITS.imports} imports`)
    }
    const source = await this.#load(entry.reference, entry)
    const content = source && this.#content(source)
    if (!content) return
    const shared = source.builtIn || definesRoot(content)
    if (shared && entry.prefix) {
      return this.#fail(`the base types cannot take the namespace '${entry.prefix}'`, entry.site)
    }
    const namespace = shared ? undefined : namespaceOf(entry)
    if (this.#included.has(`${namespace} ${source.name}`) || this.#isEndless(source, entry)) return
    if (entry.reference.startsWith('blueprint:')) this.#registerBlueprint(entry, namespace)
    if (!source.builtIn) this.#checkVersion(content, entry)
    this.#include(source, content, entry, namespace)
  }

  #checkVersion(content: JsonObject, { reference, site }: Import): void {
    const [version, main] = [minorOf(content.tosca_definitions_version) ?? 0, this.#result.version]
    if (version <= main) return
    const message = `'${reference}' is ${DSL_VERSIONS[version]}, newer than the main file's ${DSL_VERSIONS[main]}`
    this.#problems.report('version', message, site, RAISE_VERSION)
  }

  /** Files may import each other, unless each round adds a namespace. */
  #isEndless(source: Source, entry: Import): boolean {
    const chain = [source.name]
    for (let file: File | undefined = entry.importer; file; file = file.origin?.importer) {
      chain.unshift(file.source.name)
      if (file.source.name !== source.name) continue
      const message = `these imports never end: ${showPath(chain)}`
      this.#problems.report('cycle', message, entry.site, 'each round adds a namespace')
      return true
    }
    if (chain.length <= LIMITS.depth) return false
    throw overLimit(`'${source.name}' is imported deeper than the limit of ${LIMITS.depth} levels`)
  }

  #registerBlueprint({ reference, site }: Import, namespace: string | undefined): void {
    const { importedBlueprints } = this.#result
    if (namespace === undefined || Object.hasOwn(importedBlueprints, namespace)) {
      this.#problems.report('import', `'${reference}' needs a namespace of its own`, site, `write NAME--${reference}`)
    } else importedBlueprints[namespace] = reference.slice('blueprint:'.length)
  }

  #include(source: Source, content: JsonObject, origin?: Import, namespace?: string): void {
    this.#included.add(`${namespace} ${source.name}`)
    this.#budget.spendOn(content, `the contents of '${source.name}'`)
    const version = source.builtIn
      ? LATEST_VERSION
      : Math.max(this.#result.version, minorOf(content.tosca_definitions_version) ?? 0)
    const document = conform(content, { problems: this.#problems, version, namespace })
    this.#result.files.push({ source, document, namespace, origin, isBaseTypes: definesRoot(content) })
  }

  async #load(reference: string, entry?: Import): Promise<Source | undefined> {
    try {
      const source = await this.#loader.load(reference, entry?.importer.source)
      return source.text.startsWith('\uFEFF') ? { ...source, text: source.text.slice(1) } : source
    } catch (error) {
      if (!(error instanceof Error) || error.name === 'AbortError') throw error
      this.#fail(`cannot ${entry ? 'import' : 'read'} '${reference}': ${error.message}`, entry?.site)
      return undefined
    }
  }

  #content(source: Source): JsonObject | undefined {
    if (this.#contents.has(source.name)) return this.#contents.get(source.name)
    this.#budget.spendOn(source.text, `the contents of '${source.name}'`)
    const value = readYaml(source, this.#problems, this.#budget)
    const content = value === undefined ? undefined : this.#sections(value, source)
    this.#result.complete &&= content !== undefined
    this.#contents.set(source.name, content)
    return content
  }

  #sections(value: Json, source: Source): JsonObject | undefined {
    const { places } = this.#problems
    if (isMapping(value)) return value
    if (value !== null) {
      const message = `a blueprint is a mapping of sections, not ${describe(value)}`
      this.#problems.report('wrong-type', message, places.at(source, 0))
      return undefined
    }
    const empty = {}
    places.set(empty, { source, start: 0, members: [] })
    return empty
  }

  #fail(message: string, site: Site | undefined): void {
    this.#result.complete = false
    this.#problems.report('import', message, site)
  }
}

function namespaceOf({ importer, prefix }: Import): string | undefined {
  return importer.namespace && prefix ? importer.namespace + DELIMITER + prefix : (prefix ?? importer.namespace)
}

function minorOf(version: Json | undefined): number | undefined {
  const minor = DSL_VERSIONS.findIndex((known) => known === version)
  return minor < 0 ? undefined : minor
}

function definesRoot({ node_types: types }: JsonObject): boolean {
  return isMapping(types) && Object.hasOwn(types, 'cloudify.nodes.Root')
}
