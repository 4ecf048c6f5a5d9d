// Blueprints from text, with no disk and no network.
import {
  type Blueprint,
  BlueprintError,
  nodesOf,
  type Problem,
  parseBlueprint,
  planDeployment,
} from '../../services/dsl/index.ts'
import { builtIn } from '../../services/packages/built-in.ts'

export const VERSION = 'tosca_definitions_version: cloudify_dsl_1_5\n'

/** The first lines of most test blueprints. `Box` is a node type that takes anything as `a` and `b`. */
export const HEAD = `${VERSION}imports: [cloudify/types/types.yaml, box.yaml]\n`

const BOX = `
plugins:
  tools: { executor: central_deployment_agent, install: false }
node_types:
  Box:
    derived_from: cloudify.nodes.Root
    properties: { a: { required: false }, b: { required: false } }
`

/** Parses `main.yaml`. The other files are there for it to import or to run. */
export function parse(main: string, others: Record<string, string> = {}) {
  const files = new Map(Object.entries({ 'box.yaml': BOX, ...others, 'main.yaml': main }))
  return parseBlueprint('main.yaml', {
    exists: (path) => files.has(path),
    async load(name) {
      const source = files.has(name) ? { name, text: files.get(name) } : await builtIn(name)
      if (!source) throw new Error('there is no such file')
      return source
    },
  })
}

/** As a manager has it: through JSON and back. */
export async function blueprintOf(main: string, others = {}): Promise<Blueprint> {
  return JSON.parse(JSON.stringify((await parse(main, others)).blueprint))
}

export async function planOf(main: string, inputs = {}, others = {}) {
  return planDeployment(await blueprintOf(main, others), inputs, Math.random)
}

export const nodeOf = (topology, id: string) => nodesOf(topology).find((node) => node.id === id)

/** The error that some work ends in. It is a failure if there is none, or one of another kind. */
export async function refusalOf(work: Promise<unknown> | (() => unknown)): Promise<BlueprintError> {
  try {
    await (typeof work === 'function' ? work() : work)
  } catch (error) {
    if (error instanceof BlueprintError) return error
    throw error
  }
  throw new Error('it was accepted')
}

const lineOf = ({ message, hint }: Problem) => (hint ? `${message} (${hint})` : message)

/** Each problem of a refusal, as `message (hint)`. */
export async function problemsOf(work: Promise<unknown> | (() => unknown)): Promise<string[]> {
  return (await refusalOf(work)).problems.map(lineOf)
}

/** A relationship in flow style, such as `to('contained_in', 'host')`. */
export function to(kind: string, target: string, properties = '{}'): string {
  return `{ type: cloudify.relationships.${kind}, target: ${target}, properties: ${properties} }`
}
