import type { Json } from '../../../plugins/sdk/index.ts'
import { own } from '../json.ts'
import { isMapping } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { CallFault } from './calls.ts'

/** An argument that names something. Its signature has let only strings and integers through. */
export function nameIn(argument: Json | undefined): string {
  return typeof argument === 'string' ? argument : JSON.stringify(argument)
}

/** One step into a mapping or a list. A negative index counts from the end. */
export function memberOf(value: Json | undefined, key: Json): Json | undefined {
  if (Array.isArray(value)) return typeof key === 'number' ? value.at(key) : undefined
  return isMapping(value) ? own(value, nameIn(key)) : undefined
}

export function valueAt(root: Json | undefined, path: Json[]): Json | undefined {
  return path.reduce(memberOf, root)
}

export function dotted(path: Json[]): string {
  return path.map(nameIn).join('.')
}

/** The fault of a path whose step `at` is not in `reached`. */
export function missingMember(owner: string, path: Json[], at: number, reached: Json): CallFault {
  const message = `${owner} has no '${dotted(path.slice(0, at + 1))}'`
  if (Array.isArray(reached)) return new CallFault(message, `the list has ${reached.length} items, counted from 0`)
  return new CallFault(message, isMapping(reached) ? suggest(nameIn(path[at]), Object.keys(reached)) : undefined)
}
