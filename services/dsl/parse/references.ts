import type { Json } from '../../../plugins/sdk/index.ts'
import {
  argumentList,
  type Call,
  CallFault,
  holdsCalls,
  isRelative,
  SYS_VALUES,
  signatureOf,
} from '../functions/calls.ts'
import { dotted } from '../functions/paths.ts'
import type { Context } from '../functions/static.ts'
import type { Parameters } from '../model.ts'
import { suggest } from '../suggest.ts'
import { DSL_VERSIONS, RAISE_VERSION } from '../syntax/grammar.ts'
import type { Nodes } from './nodes.ts'

interface Known {
  inputs: Parameters
  nodes: Nodes
  version: number
}

/** Refuses a call that names what the blueprint does not have. A name that is itself a call is checked later. */
export function checkReferences(call: Call, context: Context, { inputs, nodes, version }: Known): void {
  const { since = 0 } = signatureOf(call.name)
  if (version < since) throw new CallFault(`${call.name} needs ${DSL_VERSIONS[since]}`, RAISE_VERSION)
  const args = argumentList(call)
  const [first = null, ...rest] = args
  if (typeof first === 'object') return
  const name = String(first)
  if (call.name === 'get_input' && !Object.hasOwn(inputs, name)) {
    const hint = suggest(name, Object.keys(inputs)) ?? "declare it under 'inputs'"
    throw new CallFault(`there is no input '${name}'`, hint)
  }
  if (call.name === 'get_sys' && !holdsCalls(args)) checkSysValue(dotted(args))
  if (call.name.startsWith('get_attribute')) checkNode(name, context, nodes)
  if (call.name === 'get_attributes_dict') checkDistinct(rest)
  if (call.name === 'get_attribute' && context.owner.startsWith('label ')) {
    throw new CallFault(`${context.owner} is set before anything runs, so it cannot use get_attribute`)
  }
}

function checkSysValue(name: string): void {
  if (!SYS_VALUES.includes(name)) throw new CallFault(`get_sys has no '${name}'`, suggest(name, SYS_VALUES))
}

function checkNode(name: string, context: Context, nodes: Nodes): void {
  if (isRelative(name)) {
    if (context[name] !== undefined) return
    const hint = context.SOURCE ? 'use SOURCE or TARGET' : 'name the node'
    throw new CallFault(`${name} has no meaning in ${context.owner}`, hint)
  }
  if (!nodes.has(name)) throw new CallFault(`there is no node '${name}'`, suggest(name, nodes.keys()))
}

function checkDistinct(attributes: Json[]): void {
  const seen = new Set<string>()
  for (const key of attributes.map((attribute) => dotted(Array.isArray(attribute) ? attribute : [attribute]))) {
    if (seen.has(key)) throw new CallFault(`get_attributes_dict names '${key}' twice`)
    seen.add(key)
  }
}
