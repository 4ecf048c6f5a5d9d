import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { showPath } from '../graph.ts'
import { mapMembers, own } from '../json.ts'
import { type Budget, LIMITS, overLimit } from '../limits.ts'
import type { Node } from '../model.ts'
import type { Problems } from '../problems.ts'
import { describe } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { fitsPrimitive } from '../values.ts'
import { argumentList, asCall, type Call, CallFault, checkArguments, holdsCalls, isRelative } from './calls.ts'
import { dotted, memberOf, missingMember, nameIn } from './paths.ts'
import { applyPure, isPure } from './pure.ts'

/** Where a value is used: in a node, in a relationship, or in neither. */
export interface Context {
  /** Such as `node 'web'`. */
  owner: string
  /** Node ids. */
  SELF?: string
  SOURCE?: string
  TARGET?: string
  /** The results that hold only here. */
  known?: Map<object, Json>
}

interface Setting {
  nodes: ReadonlyMap<string, Node<Json>>
  /** Absent while a blueprint is only checked. */
  inputs?: JsonObject
  /** Sees each call as it was written, and throws a CallFault to refuse it. */
  check?: (call: Call, context: Context) => void
  problems: Problems
  budget: Budget
}

/** Evaluates what needs no running deployment. Other calls stay, with their arguments evaluated. */
export class StaticEvaluator {
  readonly secrets = new Set<string>()
  /** The parts of inputs that were read, each with its members evaluated. */
  readonly readInputs = new Map<Json, Json>()
  readonly #setting: Setting
  readonly #contexts = new Map<string, Context>()
  /** Results that hold in any context. One value of a type so gives one result, which all its nodes share. */
  readonly #known = new Map<object, Json>()
  /** The inputs and properties being read, outermost first. */
  readonly #reading: string[] = []
  #contextUses = 0
  #depth = 0

  constructor(setting: Setting) {
    this.#setting = setting
  }

  contextOf(nodeId: string): Context {
    let context = this.#contexts.get(nodeId)
    if (!context) this.#contexts.set(nodeId, (context = { owner: `node '${nodeId}'`, SELF: nodeId }))
    return context
  }

  members(mapping: JsonObject, context: Context): JsonObject {
    return mapMembers(mapping, (member) => this.evaluate(member, context))
  }

  evaluate(value: Json, context: Context): Json {
    if (typeof value !== 'object' || value === null) return value
    const everywhere = this.#known.get(value)
    if (everywhere !== undefined) return everywhere
    const here = context.known?.get(value)
    if (here !== undefined) {
      this.#contextUses++
      return here
    }
    if (++this.#depth > LIMITS.evaluationDepth) {
      throw overLimit(`the functions of ${context.owner} nest deeper than the limit of ${LIMITS.evaluationDepth}`)
    }
    const uses = this.#contextUses
    const result = this.#compute(value, context)
    this.#depth--
    if (uses === this.#contextUses) this.#known.set(value, result)
    else (context.known ??= new Map()).set(value, result)
    return result
  }

  #compute(value: Json[] | JsonObject, context: Context): Json {
    const { budget, problems, inputs, check } = this.#setting
    budget.spend(Object.keys(value).length, `the values of ${context.owner}`)
    const call = asCall(value)
    if (!call) return mapMembers(value, (member) => this.evaluate(member, context))
    try {
      checkArguments(call)
      if (check && isRelative(nameIn(argumentList(call)[0]))) this.#contextUses++
      check?.(call, context)
      const args = this.evaluate(call.args, context)
      budget.check(args, `a call of ${call.name} in ${context.owner}`)
      if (args === call.args) return this.#apply(call, context)
      return this.#apply({ ...call, args, written: { ...call.written, [call.name]: args } }, context)
    } catch (error) {
      if (!(error instanceof CallFault)) throw error
      // A stored blueprint has no source lines, so a plan's message says where.
      const message = inputs ? `in ${context.owner}: ${error.message}` : error.message
      problems.report(error instanceof CycleFault ? 'cycle' : 'function', message, [value], error.hint)
      return value
    }
  }

  #apply(call: Call, context: Context): Json {
    checkArguments(call)
    const args = argumentList(call)
    if (call.name === 'get_secret' && typeof args[0] === 'string') this.secrets.add(args[0])
    // A merge needs only its mappings' keys, so calls inside them do not hold it up.
    if (args.some(call.name === 'merge' ? asCall : holdsCalls)) return call.written
    if (call.name === 'get_input') return this.#input(call, context)
    if (call.name === 'get_property') return this.#property(call, context)
    if (!isPure(call.name)) return call.written
    const result = applyPure(call)
    this.#setting.budget.spendOn(result, `the functions of ${context.owner}`)
    return result
  }

  #input(call: Call, context: Context): Json {
    const { inputs } = this.#setting
    if (!inputs) return call.written
    const [first, ...path] = argumentList(call)
    const name = nameIn(first)
    const root = own(inputs, name)
    if (root === undefined) throw new CallFault(`there is no input '${name}'`, suggest(name, Object.keys(inputs)))
    // An optional input that was not given has nothing at any path.
    if (root === null) return null
    const value = this.#read(`input ${dotted([name, ...path])}`, () => {
      const found = this.#descend(root, path, `input '${name}'`, context)
      return found === undefined ? call.written : this.#evaluateInput(found, context)
    })
    const { type } = call.written
    if (typeof type === 'string' && value !== null && !asCall(value) && !fitsPrimitive(value, type)) {
      throw new CallFault(`input '${name}' is ${describe(value)}, and is used where the type must be ${type}`)
    }
    return value
  }

  #evaluateInput(part: Json, context: Context): Json {
    const uses = this.#contextUses
    const value = this.evaluate(part, context)
    if (uses === this.#contextUses && typeof part === 'object' && part !== null && !this.readInputs.has(part)) {
      const members = mapMembers(part, (member) => this.evaluate(member, context))
      this.readInputs.set(part, members)
    }
    return value
  }

  #property(call: Call, context: Context): Json {
    const [first, ...path] = argumentList(call)
    const node = this.#node(nameIn(first), context)
    const home = this.contextOf(node.id)
    // The node's own SELF is settled by now, whoever asks.
    const uses = this.#contextUses
    // Without a usable type, which has been reported, no one can say which properties it has.
    if (node.typeHierarchy.length === 0) return call.written
    const value = this.#read(dotted([node.id, ...path]), () => {
      const found = this.#descend(node.properties, path, `node '${node.id}'`, home)
      return found === undefined ? { get_property: [node.id, ...path] } : this.evaluate(found, home)
    })
    this.#contextUses = uses
    return value
  }

  #node(name: string, context: Context): Node<Json> {
    const { nodes } = this.#setting
    const relative = isRelative(name)
    if (relative) this.#contextUses++
    const id = relative ? context[name] : name
    if (id === undefined) throw new CallFault(`${name} has no meaning in ${context.owner}`, 'name the node')
    const node = nodes.get(id)
    if (!node) throw new CallFault(`there is no node '${id}'`, suggest(id, nodes.keys()))
    return node
  }

  /** Follows a path, evaluating only the calls on the way. Undefined when one of them must wait. */
  #descend(root: Json, path: Json[], owner: string, context: Context): Json | undefined {
    let value = root
    for (const [at, key] of path.entries()) {
      if (asCall(value)) value = this.evaluate(value, context)
      if (asCall(value)) return undefined
      const member = memberOf(value, key)
      if (member === undefined) throw missingMember(owner, path, at, value)
      value = member
    }
    return value
  }

  #read(what: string, read: () => Json): Json {
    const since = this.#reading.indexOf(what)
    if (since >= 0) {
      throw new CycleFault(`these refer to each other: ${showPath([...this.#reading.slice(since), what])}`)
    }
    this.#reading.push(what)
    try {
      return read()
    } finally {
      this.#reading.pop()
    }
  }
}

class CycleFault extends CallFault {}
