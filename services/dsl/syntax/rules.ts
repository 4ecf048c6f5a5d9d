import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import type { Kind } from '../scalars.ts'

/** What may be written at one place in a blueprint. Rules drive the checks, the namespaces and the JSON Schema. */
export interface Rule<T = unknown> {
  /** Absent when any value will do. */
  kinds?: readonly Kind[]
  fields?: Readonly<Record<string, Rule>>
  required?: readonly string[]
  /** The rule for each member of a list, or of a mapping whose keys are free. */
  members?: Rule
  choices?: readonly string[]
  /** What a string must look like, and how a message says so. */
  format?: { pattern: RegExp; name: string }
  minimum?: number
  /** The minor DSL version that brought it. */
  since?: number
  /** A string here names another definition, and so takes its file's namespace. */
  reference?: boolean
  /** Null here is a value, where elsewhere it means that nothing was written. */
  nullable?: boolean
  about?: string
  /** Never set: it carries the type. */
  written?: T
}

/** The type of a value that has passed a rule. Every field is optional, since a faulty one is reported and dropped. */
export type Written<R> = R extends Rule<infer T> ? T : never

export const anything: Rule<Json> = {}
export const string: Rule<string> = { kinds: ['string'] }
export const reference: Rule<string> = { kinds: ['string'], reference: true }
export const boolean: Rule<boolean> = { kinds: ['boolean'] }
export const integer: Rule<number> = { kinds: ['integer'] }
export const seconds: Rule<number> = { kinds: ['integer', 'float'], minimum: 0 }
export const mapping: Rule<JsonObject> = { kinds: ['mapping'] }
export const list: Rule<Json[]> = { kinds: ['list'] }

export function oneOf<const Choice extends string>(...choices: Choice[]): Rule<Choice> {
  return { kinds: ['string'], choices }
}

export function matching(pattern: string, name: string): Rule<string> {
  return { kinds: ['string'], format: { pattern: new RegExp(pattern), name } }
}

export function listOf<T>(members: Rule<T>): Rule<T[]> {
  return { kinds: ['list'], members }
}

export function mapOf<T>(members: Rule<T>): Rule<Record<string, T>> {
  return { kinds: ['mapping'], members }
}

export function record<Fields extends Record<string, Rule>>(
  fields: Fields,
  required: (keyof Fields & string)[] = [],
): Rule<{ [Name in keyof Fields]?: Written<Fields[Name]> }> {
  return { kinds: ['mapping'], fields, required }
}

/** For two rules that take different kinds of value. */
export function either<A, B>(a: Rule<A>, b: Rule<B>): Rule<A | B> {
  return { ...a, ...b, kinds: [...(a.kinds ?? []), ...(b.kinds ?? [])] }
}

export function since<T>(minor: number, rule: Rule<T>): Rule<T> {
  return { ...rule, since: minor }
}

export function about<T>(text: string, rule: Rule<T>): Rule<T> {
  return { ...rule, about: text }
}
