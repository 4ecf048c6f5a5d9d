import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { checkConstraints, OPERATORS } from '../constraints.ts'
import { asCall } from '../functions/calls.ts'
import { defined, mapValues, own } from '../json.ts'
import type { Budget } from '../limits.ts'
import type { Constraint, Parameter, Parameters } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { suggest } from '../suggest.ts'
import { DSL_VERSIONS, LATEST_VERSION, RAISE_VERSION, type WrittenParameter } from '../syntax/grammar.ts'
import { isPrimitiveType, nameSubject, OBJECT_TYPES, PRIMITIVE_TYPES, type Subject, Values } from '../values.ts'
import { deriveTypes } from './hierarchy.ts'
import type { Section } from './merge.ts'

type WrittenParameters = Record<string, WrittenParameter> | undefined

/** Turns the declarations of properties, inputs and parameters into their resolved form. */
export class Schemas {
  readonly dataTypes: Record<string, Parameters> = {}
  readonly values: Values
  readonly #typeNames: ReadonlySet<string>
  readonly #problems: Problems
  readonly #budget: Budget
  readonly #version: number

  constructor(dataTypes: Section<'data_types'>, version: number, problems: Problems, budget: Budget) {
    this.values = new Values(this.dataTypes, problems, budget)
    this.#typeNames = new Set([...PRIMITIVE_TYPES, ...dataTypes.keys()])
    this.#problems = problems
    this.#budget = budget
    this.#version = version
    deriveTypes(
      {
        kind: 'data type',
        definitions: dataTypes,
        uses: ({ properties = {} }) => Object.values(properties).flatMap(({ type }) => type ?? []),
        build: (name, written, parent: { properties: Parameters } | undefined) => {
          const properties = this.properties(written.properties, `data type '${name}'`, parent?.properties)
          const site = dataTypes.get(name)?.site
          if (isPrimitiveType(name)) problems.report('conflict', `'${name}' is a built-in type`, site)
          else this.dataTypes[name] = properties
          return { properties }
        },
      },
      problems,
    )
  }

  /** A type's properties. Each replaces its parent's, but a data type's defaults are merged key by key. */
  properties(written: WrittenParameters = {}, owner: string, inherited: Parameters = {}): Parameters {
    this.#budget.spend(Object.keys(inherited).length, `the properties of ${owner}`)
    const declared = mapValues(written, (one, name) => {
      const parameter = this.#declare(one, nameSubject({ owner, path: name }))
      const { type } = parameter
      const above = own(inherited, name)
      const fallback = above?.type === type ? above?.default : undefined
      const start = type !== undefined && Object.hasOwn(this.dataTypes, type) ? (one.default ?? {}) : one.default
      return this.#withDefault(parameter, start, { owner, path: name, site: [one, 'default'], partial: true }, fallback)
    })
    return { ...inherited, ...declared }
  }

  /** The parameters of a workflow, or the inputs of an operation. */
  parameters(written: WrittenParameters = {}, owner: string): Parameters {
    return mapValues(written, (one, name) => this.#parameter(one, `'${name}' of ${owner}`))
  }

  input(written: WrittenParameter, name: string, site: Site): Parameter {
    const owner = `input '${name}'`
    const input = this.#parameter(written, owner)
    if (input.default !== undefined && input.default !== null) {
      const subject = { owner: `the default of ${owner}`, site: [written, 'default'] as const }
      checkConstraints(input.default, input, subject, { problems: this.#problems, budget: this.#budget })
    }
    if (input.hidden && input.required && input.default === undefined) {
      this.#problems.report('invalid-value', `${owner} is hidden and required, so it needs a default`, site)
    }
    if (written.display && written.type !== 'textarea') {
      const message = `'display' of ${owner} is only for the type textarea`
      this.#problems.report('invalid-value', message, [written, 'display'])
    }
    return input
  }

  #parameter(written: WrittenParameter, owner: string): Parameter {
    const subject: Subject = { owner: `the default of ${owner}`, path: '', site: [written, 'default'] }
    return this.#withDefault(this.#declare(written, owner), written.default, subject)
  }

  #withDefault(parameter: Parameter, written: Json | undefined, subject: Subject, inherited?: Json): Parameter {
    if (written === undefined) return parameter
    const value = written === null ? null : this.values.complete(written, parameter.type, subject, inherited)
    this.#budget.check(value, nameSubject(subject))
    return { ...parameter, default: value }
  }

  #declare(written: WrittenParameter, owner: string): Parameter {
    this.#checkType(written, owner)
    this.#checkItemType(written, owner)
    return defined({
      type: written.type || undefined,
      itemType: written.item_type,
      description: written.description,
      required: written.required ?? true,
      constraints: written.constraints?.flatMap((one) => this.#constraint(one, owner) ?? []),
      displayLabel: written.display_label,
      hidden: written.hidden,
      display: written.display,
    })
  }

  #checkType(written: WrittenParameter, owner: string): void {
    const { type } = written
    if (!type) return
    const since = own(OBJECT_TYPES, type) ?? 0
    if (!this.#typeNames.has(type)) {
      const hint = suggest(type, this.#typeNames)
      this.#problems.report('unknown-type', `${owner} has the unknown type '${type}'`, [written, 'type'], hint)
    } else if (since > this.#versionOf(written)) {
      this.#problems.report(
        'version',
        `the type '${type}' needs ${DSL_VERSIONS[since]}`,
        [written, 'type'],
        RAISE_VERSION,
      )
    }
  }

  #checkItemType(written: WrittenParameter, owner: string): void {
    const { type, item_type: itemType } = written
    if (itemType === undefined) return
    const site: Site = [written, 'item_type']
    if (type !== 'list') this.#problems.report('invalid-value', `${owner} has an item_type, but is not a list`, site)
    else if (!isPrimitiveType(itemType)) {
      const hint = suggest(itemType, PRIMITIVE_TYPES)
      this.#problems.report('unknown-type', `${owner} cannot have the item_type '${itemType}'`, site, hint)
    }
  }

  #constraint(written: JsonObject, owner: string): Constraint | undefined {
    const { error_message: errorMessage, ...rest } = written
    const [only, ...others] = Object.entries(rest)
    if (!only || others.length > 0) {
      const message = `each constraint of ${owner} must have one operator`
      this.#problems.report('constraint', message, [written], 'give each its own list item')
      return undefined
    }
    if (errorMessage !== undefined && this.#versionOf(written) < 5) {
      this.#problems.report('version', `'error_message' needs ${DSL_VERSIONS[5]}`, [written, 'error_message', 'key'])
    }
    const [operator, argument] = only
    const rule = own(OPERATORS, operator)
    if (rule && (asCall(argument) || rule.accepts(argument))) {
      return defined({ operator, argument, errorMessage: typeof errorMessage === 'string' ? errorMessage : undefined })
    }
    const message = `the constraint '${operator}' of ${owner} ${rule ? `takes ${rule.takes}` : 'is unknown'}`
    if (rule) this.#problems.report('constraint', message, [written, operator])
    else
      this.#problems.report(
        'constraint',
        message,
        [written, operator, 'key'],
        suggest(operator, Object.keys(OPERATORS)),
      )
    return undefined
  }

  #versionOf(written: object): number {
    return this.#problems.places.get(written)?.source.builtIn ? LATEST_VERSION : this.#version
  }
}
