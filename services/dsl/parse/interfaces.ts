import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { asCall } from '../functions/calls.ts'
import { defined, mapValues, own } from '../json.ts'
import type { Budget } from '../limits.ts'
import type { Operation, Operations, Parameter, Parameters } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import type { WrittenInterfaces, WrittenTypeInterfaces } from '../syntax/grammar.ts'
import { isCheckedType } from '../values.ts'
import type { Implementations } from './implementations.ts'
import type { Schemas } from './schemas.ts'

type Settings = Partial<Pick<Operation, 'executor' | 'maxRetries' | 'retryInterval' | 'timeout' | 'timeoutRecoverable'>>

interface Declared<Inputs> {
  /** Empty when it is left to a template, or to the type. */
  implementation: string
  inputs: Inputs
  settings: Settings
  site: Site
}

/** A type's operations by full name. Their inputs are declarations, not yet values. */
export type TypeOperations = ReadonlyMap<string, Declared<Parameters>>

/** The node or relationship that operations are resolved for. */
interface User {
  owner: string
  site: Site
}

const NO_OVERRIDES: ReadonlyMap<string, never> = new Map<string, never>()

/** Merges interfaces operation by operation: down a line of types, and then into a template. */
export class Interfaces {
  readonly #schemas: Schemas
  readonly #implementations: Implementations
  readonly #problems: Problems
  readonly #budget: Budget
  /** Operations as the templates that leave them alone have them: one object for all. */
  readonly #untouched = new Map<Declared<Parameters>, Operation>()

  constructor(schemas: Schemas, implementations: Implementations, problems: Problems, budget: Budget) {
    this.#schemas = schemas
    this.#implementations = implementations
    this.#problems = problems
    this.#budget = budget
  }

  /** A derived type's operation replaces its parent's whole. */
  ofType(written: WrittenTypeInterfaces | undefined, inherited: TypeOperations | undefined): TypeOperations {
    const operations = new Map(inherited)
    this.#budget.spend(operations.size, 'inherited operations')
    for (const [name, declared] of declarations(written)) {
      const inputs = this.#schemas.parameters(declared?.inputs, `operation '${name}'`)
      if (declared) operations.set(name, { ...declared, inputs })
      else operations.delete(name)
    }
    return operations
  }

  /** Checks the implementations of a type that may have no template. */
  check(operations: TypeOperations): void {
    for (const { implementation, inputs, site } of operations.values()) {
      if (implementation) this.#implementations.resolve(implementation, inputs, site)
    }
  }

  ofTemplate(written: WrittenInterfaces | undefined, inherited: TypeOperations, user: User): Operations {
    this.#budget.spend(inherited.size, `the operations of ${user.owner}`)
    const overrides = written ? new Map(declarations(written)) : NO_OVERRIDES
    const operations: Operations = {}
    for (const [name, base] of inherited) {
      const operation = overrides.has(name) ? undefined : (this.#untouched.get(base) ?? this.#inherit(name, base, user))
      if (operation) operations[name] = operation
    }
    for (const [name, override] of overrides) {
      const operation = override && this.#finish(this.#merge(name, override, inherited.get(name), user))
      if (operation) operations[name] = operation
    }
    return operations
  }

  #inherit(name: string, base: Declared<Parameters>, user: User): Operation | undefined {
    const inputs = this.#inputs(name, base.inputs, {}, user)
    const operation = this.#finish({ ...base, inputs })
    const lacksNothing = Object.keys(inputs).length === Object.keys(base.inputs).length
    if (operation && lacksNothing) this.#untouched.set(base, operation)
    return operation
  }

  /** A template that names another implementation inherits nothing: the type's inputs were for the old one. */
  #merge(
    name: string,
    override: Declared<JsonObject>,
    base: Declared<Parameters> | undefined,
    user: User,
  ): Declared<JsonObject> {
    if (!base || (override.implementation && override.implementation !== base.implementation)) return override
    const inputs = this.#inputs(name, base.inputs, override.inputs, { owner: user.owner, site: override.site })
    return { ...base, inputs, settings: { ...base.settings, ...override.settings } }
  }

  #inputs(operation: string, declared: Parameters, given: JsonObject, { owner, site }: User): JsonObject {
    const defaults: JsonObject = {}
    this.#budget.spend(Object.keys(declared).length, `the operations of ${owner}`)
    for (const [name, parameter] of Object.entries(declared)) {
      if (parameter.default !== undefined) defaults[name] = parameter.default
      else if (!Object.hasOwn(given, name)) {
        this.#problems.report('operation', `${owner} has no value for the input '${name}' of '${operation}'`, site)
      }
    }
    return mapValues({ ...defaults, ...given }, (value, name) => this.#typed(value, own(declared, name)))
  }

  /** Tells a `get_input` which type its value must have, since the declaration is not kept. */
  #typed(value: Json, parameter: Parameter | undefined): Json {
    const call = asCall(value)
    if (call?.name !== 'get_input' || !parameter?.type || !isCheckedType(parameter.type)) return value
    return this.#problems.places.inherit({ ...call.written, type: parameter.type }, call.written)
  }

  #finish({ implementation, inputs, settings, site }: Declared<JsonObject>): Operation | undefined {
    const found = implementation ? this.#implementations.resolve(implementation, inputs, site) : undefined
    if (!found) return undefined
    const { plugin } = found
    if (found.kind === 'task') return { plugin, task: found.task, inputs, executor: found.executor, ...settings }
    const withScript = { ...inputs, [found.input]: implementation }
    return { plugin, task: 'script_runner.tasks.run', inputs: withScript, executor: 'auto', ...settings }
  }
}

type WrittenOperation<Input> = Omit<Exclude<WrittenInterfaces[string][string], string>, 'inputs'> & {
  inputs?: Record<string, Input>
}

/** Each operation under its full name. One that is written empty is undefined: that unmaps it. */
function* declarations<Input>(
  interfaces: Record<string, Record<string, string | WrittenOperation<Input>>> = {},
): Generator<[string, Declared<Record<string, Input>> | undefined]> {
  for (const [interfaceName, operations] of Object.entries(interfaces)) {
    for (const [name, written] of Object.entries(operations)) {
      const long: WrittenOperation<Input> = typeof written === 'string' ? { implementation: written } : written
      const { implementation = '', inputs = {} } = long
      const settings: Settings = defined({
        executor: long.executor,
        maxRetries: long.max_retries,
        retryInterval: long.retry_interval,
        timeout: long.timeout,
        timeoutRecoverable: long.timeout_recoverable,
      })
      const site: Site = long === written && implementation ? [long, 'implementation'] : [operations, name]
      const empty = !implementation && Object.keys(inputs).length + Object.keys(settings).length === 0
      yield [`${interfaceName}.${name}`, empty ? undefined : { implementation, inputs, settings, site }]
    }
  }
}
