import { hash } from 'node:crypto'
import { basename, dirname, posix } from 'node:path'
import { hidePasswords, type Loader, nearest, type Source } from '../dsl/index.ts'
import { BUILT_IN_IMPORTS, builtIn, standIn } from './built-in.ts'
import type { FetchOptions } from './download.ts'
import { PackageError } from './errors.ts'
import { readText } from './files.ts'
import { Folder } from './folder.ts'

/** From an import string to the absolute path of a file. */
export type ImportMap = Record<string, string>

export interface StoredImport {
  import: string
  /** SHA-256 of the text, in hex. */
  digest: string
  text: string
}

interface StoredBlueprint {
  rootDir: string
  mainFile: string
  /** What it imported when it was uploaded. These are used again, not fetched anew. */
  imports?: StoredImport[]
}

export interface ReadOptions extends FetchOptions {
  importMap?: ImportMap
  /** The text of a plugin's definition, for `plugin:NAME?version=…`; undefined when there is no such plugin. */
  plugin?: (name: string, version: string | undefined) => Promise<string | undefined>
  /** Where a stored blueprint is unpacked, for `blueprint:ID`; undefined when there is no such blueprint. */
  blueprint?: (id: string) => Promise<StoredBlueprint | undefined>
}

/** A file's folder, its path there, and what goes before such paths in messages. */
interface Local {
  folder: Folder
  path: string
  label: string
}

/** Where a file came from, and so where its relative imports lead. */
interface Origin {
  local?: Local
  url?: string
  stored?: StoredImport[]
}

/** The package of the Cloudify Kubernetes Provider is known by this. */
const PREDECESSORS_SCRIPT = 'scripts/kubernetes_master_services/create.py'

/** Resolves the imports of one package. Each is read once, however many files name it. */
export class PackageLoader implements Loader {
  readonly #folder: Folder
  readonly #mainFile: string
  readonly #options: ReadOptions
  readonly #origins = new Map<string, Origin>()
  readonly #outside = new Map<string, Promise<Source>>()
  readonly #imports = new Map<string, StoredImport>()

  constructor(folder: Folder, mainFile: string, options: ReadOptions) {
    this.#folder = folder
    this.#mainFile = mainFile
    this.#options = options
  }

  /** Every import from outside the package, apart from the built-in ones. */
  get imports(): StoredImport[] {
    return [...this.#imports.values()]
  }

  exists(path: string): boolean {
    return this.#folder.has(posix.join(posix.dirname(this.#mainFile), path))
  }

  async load(reference: string, importer?: Source): Promise<Source> {
    this.#options.signal?.throwIfAborted()
    if (!importer) return this.#relative(reference, { local: { folder: this.#folder, path: '', label: '' } })
    const origin = this.#origins.get(importer.name) ?? {}
    const absolute = this.#mapped(reference) !== undefined || /^[a-z][a-z\d+.-]+:/i.test(reference)
    return absolute ? this.#once(reference, origin) : this.#relative(reference, origin)
  }

  async #relative(reference: string, origin: Origin): Promise<Source> {
    const { local, url } = origin
    if (url) return this.#besideUrl(reference, new URL(reference, url).href, origin)
    if (/^(?:\/|[a-z]:)/i.test(reference)) throw new PackageError('it is outside the package; use a relative path')
    const found = (local && (await this.#local(pathOf(reference, local), local, origin))) ?? (await builtIn(reference))
    if (found) return found
    const files = (await local?.folder.yamlFiles()) ?? []
    const neighbours = files.map((file) => posix.relative(posix.dirname(local?.path ?? ''), file))
    const match = nearest(reference, [...neighbours, ...BUILT_IN_IMPORTS])
    throw new PackageError(`the package has no such file${match ? `; did you mean '${match}'?` : ''}`)
  }

  /** Where the import map stands a file in for the importer's URL, that file's neighbours stand in for the URL's. */
  async #besideUrl(reference: string, url: string, origin: Origin): Promise<Source> {
    if (this.#mapped(url) !== undefined) return this.#once(url, origin)
    const { local } = origin
    const mirrored = local?.folder.has(pathOf(reference, local))
    const found =
      local && mirrored ? await this.#local(pathOf(reference, local), local, origin) : await builtIn(reference)
    return found ?? this.#once(url, origin)
  }

  async #local(path: string, { folder, label }: Local, { stored }: Origin): Promise<Source | undefined> {
    const text = await folder.read(path)
    if (text === undefined) return undefined
    const source = { name: label + path, text }
    this.#origins.set(source.name, { local: { folder, path, label }, stored })
    return label ? this.#record(source) : source
  }

  #once(reference: string, importer: Origin): Promise<Source> {
    const source = this.#outside.get(reference) ?? this.#fromOutside(reference, importer)
    this.#outside.set(reference, source)
    return source
  }

  async #fromOutside(reference: string, { stored }: Origin): Promise<Source> {
    const name = hidePasswords(reference)
    const url = /^https?:/i.test(reference) ? reference : undefined
    const file = this.#mapped(reference)
    if (file !== undefined) {
      const text = await readText(file).catch((error: Error) => {
        throw new PackageError(`the import map points it to ${file}, but ${error.message}`)
      })
      this.#origins.set(name, {
        url,
        local: { folder: new Folder(dirname(file)), path: basename(file), label: `${name} > ` },
      })
      return this.#record({ name, text })
    }
    if (reference.startsWith('blueprint:')) return this.#blueprint(reference.slice('blueprint:'.length))
    const shipped = await builtIn(reference)
    if (shipped) return shipped
    try {
      const text = stored?.find((one) => one.import === name)?.text ?? (await this.#retrieve(reference))
      this.#origins.set(name, { url, stored })
      return this.#record({ name, text })
    } catch (error) {
      const own = error instanceof PackageError && (await standIn(reference, this.exists(PREDECESSORS_SCRIPT)))
      if (own) return own
      throw error
    }
  }

  async #retrieve(reference: string): Promise<string> {
    if (!reference.startsWith('plugin:')) return (await import('./download.ts')).fetchText(reference, this.#options)
    const [, name = '', query = ''] = /^plugin:\s*([^?]*)\??(.*)$/s.exec(reference) ?? []
    const text = await this.#options.plugin?.(name.trim(), /(?:^|&)\s*version=([^&]*)/.exec(query)?.[1]?.trim())
    if (text !== undefined) return text
    throw new PackageError('there is no such plugin; upload it, or name its YAML in an import map')
  }

  async #blueprint(id: string): Promise<Source> {
    const blueprint = await this.#options.blueprint?.(id)
    if (!blueprint) throw new PackageError('there is no such blueprint; upload it, or name its YAML in an import map')
    const local = { folder: new Folder(blueprint.rootDir), path: '', label: `blueprint:${id}/` }
    return this.#relative(blueprint.mainFile, { local, stored: blueprint.imports })
  }

  #mapped(reference: string): string | undefined {
    const { importMap = {} } = this.#options
    return Object.hasOwn(importMap, reference) ? importMap[reference] : undefined
  }

  #record(source: Source): Source {
    const { name, text } = source
    this.#imports.set(name, { import: name, digest: hash('sha256', text), text })
    return source
  }
}

function pathOf(reference: string, importer: Local): string {
  return posix.join(posix.dirname(importer.path), reference)
}
