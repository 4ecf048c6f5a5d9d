import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { isObject } from '../json.ts'
import { isMapping } from '../scalars.ts'

/** Whether it stands for a node by where it is used. */
export const isRelative = (name: string): name is 'SELF' | 'SOURCE' | 'TARGET' =>
  name === 'SELF' || name === 'SOURCE' || name === 'TARGET'

export const SYS_VALUES = [
  'tenant.name',
  'deployment.id',
  'deployment.name',
  'deployment.blueprint',
  'deployment.owner',
]

type Test = (argument: Json) => boolean

interface Signature {
  /** The arguments, as a message shows them. */
  form: string
  accepts: Test
  /** The minor DSL version that brought it. */
  since?: number
}

// Any argument may be a call, whose result is checked once it is known.
const call: Test = (argument) => asCall(argument) !== undefined
const text: Test = (argument) => typeof argument === 'string' || call(argument)
const index: Test = (argument) => Number.isInteger(argument) || call(argument)
const step: Test = (argument) => text(argument) || index(argument)
const either =
  (a: Test, b: Test): Test =>
  (argument) =>
    a(argument) || b(argument)
const listOf =
  (item: Test, least: number): Test =>
  (args) =>
    Array.isArray(args) && args.length >= least && args.every(item)
const tuple =
  (least: number, ...tests: Test[]): Test =>
  (args) =>
    Array.isArray(args) && args.length >= least && args.every((argument, at) => tests[at]?.(argument))

const path = listOf(step, 2)
const paths = listOf(either(step, listOf(step, 1)), 2)
const groupPath: Test = (args) => Array.isArray(args) && paths(args) && args.every((one, at) => at === 1 || step(one))
const digits: Test = (argument) => typeof argument === 'string' && /^\d+$/.test(argument)

export const SIGNATURES = {
  get_input: { form: 'NAME or [NAME, KEY, ...]', accepts: either(text, listOf(step, 1)) },
  get_property: { form: '[NODE, PROPERTY, KEY, ...]', accepts: path },
  get_attribute: { form: '[NODE, ATTRIBUTE, KEY, ...]', accepts: path },
  get_attributes_list: { form: '[NODE, ATTRIBUTE, KEY, ...]', accepts: path },
  get_attributes_dict: { form: '[NODE, ATTRIBUTE or [ATTRIBUTE, KEY, ...], ...]', accepts: paths },
  get_secret: { form: 'NAME or [NAME, KEY, ...]', accepts: either(text, path) },
  get_capability: { form: '[DEPLOYMENT, CAPABILITY, KEY, ...]', accepts: path },
  get_group_capability: { form: '[GROUP, CAPABILITY or [CAPABILITY, ...], KEY, ...]', accepts: groupPath },
  get_environment_capability: { form: 'NAME or [NAME, KEY, ...]', accepts: either(text, path) },
  get_label: { form: 'KEY or [KEY, INDEX]', accepts: either(text, tuple(2, text, either(index, digits))) },
  get_sys: { form: '[ENTITY, PROPERTY]', accepts: tuple(2, text, text) },
  get_consumers: {
    form: 'ids, names or count',
    accepts: (what) => what === 'ids' || what === 'names' || what === 'count',
  },
  concat: { form: 'a list', accepts: Array.isArray, since: 1 },
  merge: { form: 'a list of mappings', accepts: listOf(isMapping, 0), since: 3 },
  string_find: { form: '[TEXT, PART]', accepts: tuple(2, text, text) },
  string_replace: { form: '[TEXT, OLD, NEW] or [TEXT, OLD, NEW, COUNT]', accepts: tuple(3, text, text, text, index) },
  string_split: { form: '[TEXT, SEPARATOR] or [TEXT, SEPARATOR, INDEX]', accepts: tuple(2, text, text, index) },
  string_lower: { form: 'a string', accepts: text },
  string_upper: { form: 'a string', accepts: text },
} satisfies Record<string, Signature>

export type FunctionName = keyof typeof SIGNATURES

export interface Call {
  name: FunctionName
  args: Json
  written: JsonObject
}

export function signatureOf(name: FunctionName): Signature {
  return SIGNATURES[name]
}

/** A call is a mapping with a function's name as its only key, apart from `type`, which its result must have. */
export function asCall(value: Json): Call | undefined {
  if (!isObject(value)) return undefined
  let name: string | undefined
  for (const key in value) {
    if (key === 'type') continue
    if (name !== undefined || !Object.hasOwn(SIGNATURES, key)) return undefined
    name = key
  }
  return name === undefined ? undefined : { name: name as FunctionName, args: value[name] ?? null, written: value }
}

export function holdsCalls(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false
  return asCall(value) !== undefined || Object.values(value).some(holdsCalls)
}

/** The names of the secrets that a value still asks for, in order. */
export function secretsIn(value: unknown): string[] {
  const names = new Set<string>()
  const visit = (part: unknown): void => {
    if (typeof part !== 'object' || part === null) return
    const call = asCall(part as Json)
    const [name] = call?.name === 'get_secret' ? argumentList(call) : []
    if (typeof name === 'string') names.add(name)
    Object.values(part).forEach(visit)
  }
  visit(value)
  return [...names].sort()
}

export function argumentList({ args }: Call): Json[] {
  return Array.isArray(args) ? args : [args]
}

/** Why a call has no value. Its message names things, and never shows a value: that may be a secret. */
export class CallFault extends Error {
  readonly hint: string | undefined

  constructor(message: string, hint?: string) {
    super(message)
    this.hint = hint
  }
}

export function checkArguments({ name, args }: Call): void {
  const { accepts, form } = signatureOf(name)
  if (!accepts(args)) throw new CallFault(`${name} takes ${form}`)
}
