import type { Json } from '../../../plugins/sdk/index.ts'
import { asCall, isRelative } from '../functions/calls.ts'
import { defined, mapMembers } from '../json.ts'
import type { Blueprint } from '../model.ts'
import type { Places } from '../places.ts'
import { isPrimitiveType } from '../values.ts'

export const DELIMITER = '--'

const SHARED_NAME = /^(?:cloudify|slipway)\./
/** As in Cloudify, get_attributes_list and get_attributes_dict are not among them: they name a node in full. */
const NAMING_FUNCTIONS = new Set(['get_input', 'get_property', 'get_attribute'])

export function isUrl(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:/i.test(text)
}

export function isInlineScript(text: string): boolean {
  return text.trim().includes('\n')
}

/** The name that a definition has outside its file. */
export function qualify(name: string, namespace: string | undefined): string {
  return namespace === undefined || SHARED_NAME.test(name) ? name : `${namespace}${DELIMITER}${name}`
}

export function unqualify(name: string): string {
  return name.replace(/^[^/]*--/, '')
}

export function qualifyReference(text: string, namespace: string | undefined): string {
  if (namespace === undefined) return text
  const namesNoDefinition = text === '' || isPrimitiveType(text) || isUrl(text) || isInlineScript(text)
  return namesNoDefinition ? text : qualify(text, namespace)
}

/** Points the calls in a value at the inputs and nodes of their own namespace. */
export function qualifyCalls(value: Json, namespace: string, places: Places): Json {
  if (typeof value !== 'object' || value === null) return value
  const inner = mapMembers(value, (member) => qualifyCalls(member, namespace, places))
  const call = asCall(inner)
  if (!call || !NAMING_FUNCTIONS.has(call.name)) return places.inherit(inner, value)
  const rename = (name: Json): Json => (typeof name === 'string' && !isRelative(name) ? qualify(name, namespace) : name)
  const args = Array.isArray(call.args) ? call.args.map((arg, at) => (at === 0 ? rename(arg) : arg)) : rename(call.args)
  return places.inherit({ ...call.written, [call.name]: args }, value)
}

/** Where a `script_path` points. One that came with a namespace may lie in an imported blueprint's package. */
export function locateResource(
  { importedBlueprints }: Pick<Blueprint, 'importedBlueprints'>,
  path: string,
): { blueprintId?: string; path: string } {
  const around = Object.keys(importedBlueprints).filter((namespace) => path.startsWith(namespace + DELIMITER))
  const innermost = around.sort().at(-1)
  return defined({ blueprintId: innermost && importedBlueprints[innermost], path: unqualify(path) })
}
