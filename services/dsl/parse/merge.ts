import { LIMITS } from '../limits.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { DSL_VERSIONS, type Document, type WrittenNode } from '../syntax/grammar.ts'
import { qualify } from '../syntax/namespaces.ts'
import type { File, Files } from './files.ts'

type SectionName = Exclude<
  keyof Document,
  'tosca_definitions_version' | 'description' | 'metadata' | 'imports' | 'dsl_definitions' | 'deployment_settings'
>

type EntryOf<Name extends SectionName> = NonNullable<Document[Name]>[string]

export interface Definition<Value> {
  value: Value
  /** Its name, where it was written. */
  site: Site
  file: File
}

export type Section<Name extends SectionName> = ReadonlyMap<string, Definition<EntryOf<Name>>>

/** Before 1_3, each of these may be in one file only. */
const SPLIT_SINCE_1_3 = ['inputs', 'outputs', 'node_templates', 'capabilities', 'labels', 'blueprint_labels'] as const
const NEVER_SPLIT = ['policies', 'deployment_settings'] as const

/** The files of a blueprint, read as one. */
export class Merged {
  readonly #files: File[]
  readonly #problems: Problems

  constructor({ files, version }: Files, problems: Problems) {
    // Built-in definitions span every Cloudify release, so they must not displace what an older blueprint defines.
    this.#files = [...files.filter((file) => !file.source.builtIn), ...files.filter((file) => file.source.builtIn)]
    this.#problems = problems
    for (const name of NEVER_SPLIT) this.#refuseSplit(name, 'keep them in one file')
    if (version < 3) for (const name of SPLIT_SINCE_1_3) this.#refuseSplit(name, `that needs ${DSL_VERSIONS[3]}`)
  }

  first<Name extends 'description' | 'metadata' | 'deployment_settings'>(name: Name): Document[Name] {
    return this.#having(name)[0]?.document[name]
  }

  section<Name extends SectionName>(name: Name): Section<Name> {
    const section = new Map<string, Definition<EntryOf<Name>>>()
    for (const file of this.#files) {
      const written = (file.document[name] ?? {}) as Record<string, EntryOf<Name>>
      for (const [key, value] of Object.entries(written)) {
        const id = qualify(key, file.namespace)
        const later: Definition<EntryOf<Name>> = { value, site: [written, key, 'key'], file }
        if (id.length > LIMITS.nameLength) this.#refuseLongName(later.site)
        const earlier = section.get(id)
        section.set(id, earlier ? this.#settle(name, id, earlier, later) : later)
      }
    }
    return section
  }

  #settle<Value>(
    name: SectionName,
    id: string,
    earlier: Definition<Value>,
    later: Definition<Value>,
  ): Definition<Value> {
    if (later.file.source.builtIn) return earlier
    if (later.file.isBaseTypes || id.startsWith('cloudify.')) return later
    if (name === 'labels' || name === 'blueprint_labels' || name === 'resource_tags') return earlier
    if (name === 'workflows') {
      const both = typeof earlier.value === 'object' && typeof later.value === 'object'
      return both ? { ...earlier, value: { ...later.value, ...earlier.value } } : earlier
    }
    const extended =
      name === 'node_templates' && this.#extend(earlier as Definition<WrittenNode>, later as Definition<WrittenNode>)
    if (extended) return extended as Definition<Value>
    const message = `'${id}' is defined under ${name} both here and in ${earlier.file.source.name}`
    this.#problems.report('conflict', message, later.site, 'rename one, or import one file under a namespace')
    return earlier
  }

  /** A template that has nothing but relationships adds them to the template of the same name. */
  #extend(earlier: Definition<WrittenNode>, later: Definition<WrittenNode>): Definition<WrittenNode> | undefined {
    const onlyRelates = ({ value }: Definition<WrittenNode>): boolean => Object.keys(value).join() === 'relationships'
    if (!onlyRelates(earlier) && !onlyRelates(later)) return undefined
    const base = onlyRelates(later) ? earlier : later
    const relationships = [...(earlier.value.relationships ?? []), ...(later.value.relationships ?? [])]
    return { ...base, value: this.#problems.places.inherit({ ...base.value, relationships }, base.value) }
  }

  #having(name: keyof Document): File[] {
    return this.#files.filter((file) => !file.source.builtIn && file.document[name] !== undefined)
  }

  #refuseLongName(site: Site): void {
    this.#problems.report('limit', `this name is longer than the limit of ${LIMITS.nameLength} characters`, site)
    this.#problems.throwIfAny()
  }

  #refuseSplit(name: keyof Document, hint: string): void {
    const [first, ...others] = this.#having(name)
    for (const { document } of others) {
      const message = `'${name}' is both here and in ${first?.source.name}`
      this.#problems.report('conflict', message, [document, name, 'key'], hint)
    }
  }
}
