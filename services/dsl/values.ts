import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import { asCall } from './functions/calls.ts'
import { own } from './json.ts'
import type { Budget } from './limits.ts'
import type { Parameter, Parameters } from './model.ts'
import { compilePattern } from './patterns.ts'
import type { Site } from './places.ts'
import type { Problems } from './problems.ts'
import { describe, isMapping, kindOf, numberOf } from './scalars.ts'
import { suggest } from './suggest.ts'
import { resolvePlain } from './yaml/resolve.ts'

const CHECKED_TYPES: Record<string, (value: Json) => boolean> = {
  integer: (value) => kindOf(value) === 'integer',
  float: (value) => numberOf(value) !== undefined,
  boolean: (value) => typeof value === 'boolean',
  list: (value) => Array.isArray(value),
  dict: isMapping,
  regex: (value) => typeof value === 'string' && compilePattern(value) !== undefined,
}

/** Types that name something on a manager, with the minor DSL version that brought each. */
export const OBJECT_TYPES: Readonly<Record<string, number>> = {
  blueprint_id: 4,
  deployment_id: 4,
  capability_value: 4,
  scaling_group: 4,
  node_id: 4,
  node_type: 4,
  node_instance: 4,
  secret_key: 4,
  operation_name: 5,
}

export const PRIMITIVE_TYPES = ['string', 'textarea', ...Object.keys(CHECKED_TYPES), ...Object.keys(OBJECT_TYPES)]

export function isPrimitiveType(type: string): boolean {
  return PRIMITIVE_TYPES.includes(type)
}

/** The other primitive types, `string` among them, take any value unchanged. */
export function isCheckedType(type: string): boolean {
  return Object.hasOwn(CHECKED_TYPES, type)
}

export function fitsPrimitive(value: Json, type: string): boolean {
  return own(CHECKED_TYPES, type)?.(value) ?? true
}

/** The value under check. */
export interface Subject {
  /** Such as `node 'web'`. */
  owner: string
  /** Dotted, from the owner down. Empty for the owner's whole value. */
  path: string
  site?: Site
  /** A type's default, which may leave required properties to those who use the type. */
  partial?: boolean
}

export function nameSubject({ owner, path }: Subject): string {
  return path ? `property '${path}' of ${owner}` : owner
}

/** Checks values against their declared types, and fills in the defaults of data types. */
export class Values {
  readonly #dataTypes: Readonly<Record<string, Parameters>>
  readonly #problems: Pick<Problems, 'report'>
  readonly #budget: Budget
  /** Defaults that were found to lack nothing. Thousands of nodes may share one. */
  readonly #whole = new Set<Json>()
  #faults = 0

  constructor(dataTypes: Record<string, Parameters>, problems: Pick<Problems, 'report'>, budget: Budget) {
    this.#dataTypes = dataTypes
    this.#problems = problems
    this.#budget = budget
  }

  /** `inherited` holds the defaults that take precedence over the data type's own. */
  complete(value: Json, type: string | undefined, subject: Subject, inherited?: Json): Json {
    if (type === undefined || asCall(value)) return value
    const schema = own(this.#dataTypes, type)
    if (schema && isMapping(value)) {
      return this.properties(value, schema, subject, isMapping(inherited) ? inherited : {})
    }
    if (schema || !fitsPrimitive(value, type)) {
      const message = `${nameSubject(subject)} must be of type ${type}, but is ${describe(value)}`
      const quoted = !schema && typeof value === 'string' && fitsPrimitive(resolvePlain(value), type)
      this.#report('wrong-type', message, subject.site, quoted ? 'remove the quotes' : undefined)
    }
    return value
  }

  properties(given: JsonObject, schema: Parameters, subject: Subject, inherited: JsonObject = {}): JsonObject {
    const defaultOf = (key: string): Json | undefined =>
      Object.hasOwn(inherited, key) ? inherited[key] : own(schema, key)?.default
    this.#refuseUndeclared(given, schema, subject)
    const external = this.#isExternal(given, defaultOf('use_external_resource'), subject)
    const result: JsonObject = {}
    const declared = Object.entries(schema)
    this.#budget.spend(declared.length, `the properties of ${subject.owner}`)
    for (const [key, parameter] of declared) {
      const value = own(given, key)
      const fallback = defaultOf(key)
      if (value !== undefined) {
        result[key] = this.complete(value, parameter.type, below(subject, key, [given, key]), fallback)
      } else if (fallback !== undefined) {
        result[key] = fallback
        this.#checkDefault(fallback, parameter, subject, key)
      } else if (parameter.required && !external && !subject.partial) {
        const message = `${subject.owner} has no value for the required property '${below(subject, key).path}'`
        this.#report('missing-property', message, subject.site)
      }
    }
    return result
  }

  #checkDefault(value: Json, { type }: Parameter, subject: Subject, key: string): void {
    if (type === undefined || subject.partial || this.#whole.has(value)) return
    const faults = this.#faults
    this.complete(value, type, below(subject, key))
    if (this.#faults === faults && isMapping(value) && !isPrimitiveType(type)) this.#whole.add(value)
  }

  #refuseUndeclared(given: JsonObject, schema: Parameters, subject: Subject): void {
    for (const key in given) {
      if (Object.hasOwn(schema, key)) continue
      const message = `${subject.owner} has no property '${below(subject, key).path}' in its type`
      this.#report('unknown-property', message, [given, key, 'key'], suggest(key, Object.keys(schema)))
    }
  }

  /** A resource that exists already needs none of the properties that would make it. */
  #isExternal(given: JsonObject, fallback: Json | undefined, subject: Subject): boolean {
    const value = given.use_external_resource ?? fallback ?? false
    if (asCall(value)) {
      const message = `'use_external_resource' of ${subject.owner} cannot be set by a function`
      const site: Site | undefined = given.use_external_resource ? [given, 'use_external_resource'] : subject.site
      this.#report('invalid-value', message, site, 'write true or false')
    }
    return Boolean(value)
  }

  #report(...problem: globalThis.Parameters<Problems['report']>): void {
    this.#faults++
    this.#problems.report(...problem)
  }
}

function below(subject: Subject, key: string, site = subject.site): Subject {
  return { owner: subject.owner, path: subject.path ? `${subject.path}.${key}` : key, site, partial: subject.partial }
}
