import { own } from '../json.ts'
import { LIMITS } from '../limits.ts'
import type { Blueprint, Executor, Loader } from '../model.ts'
import type { Site } from '../places.ts'
import type { Problems } from '../problems.ts'
import { nearest } from '../suggest.ts'
import { isInlineScript, isUrl, locateResource, unqualify } from '../syntax/namespaces.ts'

/** What an `implementation` or a workflow's `mapping` turned out to be. */
type Implementation =
  | { kind: 'task'; plugin: string; task: string; executor: Executor }
  | { kind: 'script'; plugin: string; input: 'script_path' | 'script_source' }

type Surroundings = Pick<Blueprint, 'plugins' | 'importedBlueprints'>

const SCRIPT_PLUGIN = 'script'

export class Implementations {
  readonly #blueprint: Surroundings
  readonly #loader: Loader
  readonly #problems: Problems
  readonly #scriptPlugin: string | undefined
  readonly #known = new Map<string, Implementation>()

  constructor(blueprint: Surroundings, loader: Loader, problems: Problems) {
    this.#blueprint = blueprint
    this.#loader = loader
    this.#problems = problems
    this.#scriptPlugin = Object.keys(blueprint.plugins).find((name) => unqualify(name) === SCRIPT_PLUGIN)
  }

  /** `inputs` are the operation's own, which must leave room for a script's. Undefined when it reported a problem. */
  resolve(text: string, inputs: object, site: Site): Implementation | undefined {
    const implementation = this.#known.get(text) ?? this.#identify(text, site)
    if (!implementation) return undefined
    this.#known.set(text, implementation)
    const taken = ['script_path', 'script_source'].find((input) => Object.hasOwn(inputs, input))
    if (implementation.kind === 'script' && taken) {
      this.#problems.report('operation', `this is a script already, so it cannot also have '${taken}'`, site)
    }
    return implementation
  }

  #identify(text: string, site: Site): Implementation | undefined {
    if (isInlineScript(text)) return this.#script('script_source', site)
    const resource = locateResource(this.#blueprint, text)
    if (isUrl(text) || this.#loader.exists(resource.path)) return this.#script('script_path', site)
    // A namespaced file may use a plugin that it did not import itself, such as `script`.
    const [task, other] = [this.#tasks(text), this.#tasks(unqualify(text))].find((tasks) => tasks.length > 0) ?? []
    if (task && other) {
      const message = `'${text}' could belong to the plugin '${task.plugin}' or to '${other.plugin}'`
      this.#problems.report('operation', message, site)
      return undefined
    }
    if (task) return task
    if (resource.blueprintId !== undefined) return this.#script('script_path', site)
    const message = `'${text.trim()}' is neither a file of the package nor a plugin's task`
    this.#problems.report('operation', message, site, this.#hintFor(text))
    return undefined
  }

  #hintFor(unknown: string): string {
    if (/\s/.test(unknown)) return 'an inline script has two lines or more: start it with #!/bin/sh'
    const plugin = nearest(unknown.split('.', 1).join(), Object.keys(this.#blueprint.plugins))
    return plugin ? `did you mean the plugin '${plugin}'?` : "a script's path starts at the main file's folder"
  }

  #tasks(text: string): Implementation[] {
    // A plugin's name may have dots of its own.
    return [...text.slice(0, LIMITS.nameLength + 1).matchAll(/\./g)].flatMap(({ index }) => {
      const plugin = text.slice(0, index)
      const executor = own(this.#blueprint.plugins, plugin)?.executor
      return executor ? [{ kind: 'task', plugin, task: text.slice(index + 1), executor }] : []
    })
  }

  #script(input: 'script_path' | 'script_source', site: Site): Implementation | undefined {
    if (this.#scriptPlugin) return { kind: 'script', plugin: this.#scriptPlugin, input }
    const hint = "add 'slipway/types.yaml' to the imports"
    this.#problems.report('operation', `a script needs the plugin '${SCRIPT_PLUGIN}'`, site, hint)
    return undefined
  }
}
