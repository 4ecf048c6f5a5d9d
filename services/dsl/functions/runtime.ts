import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { own } from '../json.ts'
import { Budget, LIMITS, overLimit } from '../limits.ts'
import type { Node, RuntimeInstance, RuntimeScope } from '../model.ts'
import { BlueprintError } from '../problems.ts'
import { plain } from '../scalars.ts'
import { argumentList, asCall, type Call, CallFault, checkArguments, holdsCalls } from './calls.ts'
import { namedInstance, relativeInstance, type Viewpoint } from './instances.ts'
import { MANAGER_FUNCTIONS } from './manager.ts'
import { dotted, memberOf, nameIn } from './paths.ts'
import { applyPure, isPure } from './pure.ts'

/** Resolves every call in a value against a running deployment. Throws a BlueprintError if one has no value. */
export async function evaluate(value: Json, scope: RuntimeScope): Promise<Json> {
  if (!holdsCalls(value)) return plain(value)
  try {
    const { self, source, target } = scope
    return plain(await new Evaluation(scope).value(value, { self, source, target, depth: 0 }))
  } catch (error) {
    if (!(error instanceof CallFault)) throw error
    throw new BlueprintError([{ code: 'function', message: error.message, ...(error.hint && { hint: error.hint }) }])
  }
}

interface Frame extends Viewpoint {
  /** Calls that wait for this one. */
  depth: number
}

class Evaluation {
  readonly #scope: RuntimeScope
  readonly #budget = new Budget()

  constructor(scope: RuntimeScope) {
    this.#scope = scope
  }

  async value(value: Json, from: Frame): Promise<Json> {
    if (typeof value !== 'object' || value === null || !holdsCalls(value)) return value
    const call = asCall(value)
    if (call) return this.#call(call, { ...from, depth: from.depth + 1 })
    const members: [string, Json][] = []
    for (const [key, member] of Object.entries(value)) members.push([key, await this.value(member, from)])
    return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members)
  }

  async #call(written: Call, from: Frame): Promise<Json> {
    if (from.depth > LIMITS.depth) {
      throw overLimit(`${written.name} waits for more than ${LIMITS.depth} other calls: do some refer to each other?`)
    }
    const call = { ...written, args: await this.value(written.args, from) }
    checkArguments(call)
    const result = await this.#apply(call, from)
    this.#budget.spendOn(result, `the calls of ${call.name}`)
    return result
  }

  async #apply(call: Call, from: Frame): Promise<Json> {
    const args = argumentList(call)
    const [first, ...path] = args
    const name = nameIn(first)
    const lookUp = MANAGER_FUNCTIONS[call.name]
    if (lookUp) return lookUp(args, this.#scope)
    // An argument that looks like a call by now is data from outside, and no string function can take it.
    if (call.name.startsWith('string_') && args.some(asCall)) {
      throw new CallFault(`${call.name} was given a mapping`)
    }
    if (isPure(call.name)) return applyPure(call)
    if (call.name === 'get_input') return this.#input(args, from)
    const relative = await relativeInstance(name, from, this.#scope)
    const node = this.#node(relative?.nodeId ?? name)
    if (call.name === 'get_property') return this.#property(node, path, relative, from)
    if (call.name === 'get_attribute') {
      return this.#attribute(relative ?? (await namedInstance(name, from, this.#scope)), path, from)
    }
    const instances = await this.#scope.instancesOf(node.id)
    if (call.name === 'get_attributes_dict') return this.#attributeTable(instances, path, from)
    return Promise.all(instances.map((instance) => this.#attribute(instance, path, from)))
  }

  #node(id: string): Node {
    const node = this.#scope.node(id)
    if (!node) throw new CallFault(`there is no node '${id}'`)
    return node
  }

  async #input(path: Json[], from: Frame): Promise<Json> {
    if (own(this.#scope.inputs, nameIn(path[0])) === null) return null
    const value = await this.#descend(this.#scope.inputs, path, from)
    if (value === undefined) throw new CallFault(`there is no input '${dotted(path)}'`)
    return value
  }

  async #property(node: Node, path: Json[], relative: RuntimeInstance | undefined, from: Frame): Promise<Json> {
    // The property's own SELF means an instance of its node. Any will do where the name alone does not say which.
    const instance = relative ?? (await this.#scope.instancesOf(node.id))[0]
    const value = await this.#descend(node.properties, path, { ...from, self: instance?.id })
    if (value === undefined) throw new CallFault(`node '${node.id}' has no '${dotted(path)}'`)
    return value
  }

  /** A runtime property, or else the node's property of that name, or else null. */
  async #attribute(instance: RuntimeInstance, path: Json[], from: Frame): Promise<Json> {
    const there = { ...from, self: instance.id }
    const identity = { node_instance_id: instance.id, node_instance_index: instance.index }
    return (
      (await this.#descend(instance.runtimeProperties, path, there)) ??
      own<Json>(identity, dotted(path)) ??
      (await this.#descend(this.#node(instance.nodeId).properties, path, there)) ??
      null
    )
  }

  async #attributeTable(instances: RuntimeInstance[], attributes: Json[], from: Frame): Promise<Json> {
    const paths = attributes.map((attribute) => (Array.isArray(attribute) ? attribute : [attribute]))
    const table: JsonObject = {}
    for (const instance of instances) {
      const cells = paths.map(async (path) => [dotted(path), await this.#attribute(instance, path, from)] as const)
      table[instance.id] = Object.fromEntries(await Promise.all(cells))
    }
    return table
  }

  /** Follows a path, evaluating the calls on the way and the value at its end, but nothing beside them. */
  async #descend(root: JsonObject, path: Json[], from: Frame): Promise<Json | undefined> {
    let value: Json | undefined = root
    let evaluated = false
    for (const key of path) {
      value = memberOf(value, key)
      if (value === undefined) return undefined
      if (evaluated || !asCall(value)) continue
      value = await this.value(value, from)
      evaluated = true
    }
    return evaluated ? value : this.value(value, from)
  }
}
