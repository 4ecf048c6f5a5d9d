import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Blueprint, Workflow } from '../../client/index.ts'
import { formatProblem, type Parameter, type Parameters, type Problem, plain } from '../../dsl/index.ts'
import type { Outline } from '../../engine/blueprints.ts'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import { WORKFLOWS, workflowOf } from '../../engine/workflows/index.ts'
import { type BlueprintRecord, blueprints } from '../../store/index.ts'
import { iso } from '../times.ts'
import { labelViews } from './labels.ts'
import { ownership } from './ownership.ts'

/** What the API shows of a blueprint's content, on the blueprint and on each of its deployments. */
type Content = { plan: Omit<Blueprint['plan'], 'description'>; workflows: Workflow[]; groups: JsonObject }

const MOST_REMEMBERED = 500

/** By uid. A blueprint's content never changes. */
const contents = new Map<string, Content>()

export const plainly = (value: object): JsonObject => plain(value as JsonObject) as JsonObject

export const warningsOf = (problems: Problem[]): string[] =>
  problems.map((problem) => formatProblem(problem, 'warning'))

function parameterViews(parameters: Parameters): Record<string, JsonObject> {
  const viewOf = ({ itemType, displayLabel, constraints, ...rest }: Parameter): JsonObject =>
    plainly({
      ...rest,
      ...(itemType && { item_type: itemType }),
      ...(displayLabel && { display_label: displayLabel }),
      ...(constraints && {
        constraints: constraints.map(({ operator, argument, errorMessage }) => ({
          [operator]: argument,
          ...(errorMessage && { error_message: errorMessage }),
        })),
      }),
    })
  return Object.fromEntries(Object.entries(parameters).map(([name, parameter]) => [name, viewOf(parameter)]))
}

/** Undefined for a workflow that Slipway cannot run. */
function parameterNamesOf(outline: Outline, workflow: string): string[] | undefined {
  try {
    return workflowOf(outline, workflow).parameterNames
  } catch (error) {
    if (error instanceof Refusal) return undefined
    throw error
  }
}

function workflowViews(outline: Outline): Workflow[] {
  const declared = new Map(Object.entries(outline.workflows))
  return [...new Set([...WORKFLOWS.keys(), ...declared.keys()])].sort().map((name) => {
    const { plugin = 'default_workflows', task = name, parameters = {}, isCascading = false } = declared.get(name) ?? {}
    const known = parameterNamesOf(outline, name)
    const undeclared = Object.fromEntries((known ?? []).map((parameter) => [parameter, { default: null }]))
    return {
      name,
      plugin,
      operation: task,
      parameters: { ...undeclared, ...parameterViews(parameters) },
      is_cascading: isCascading,
      is_available: known !== undefined,
      created_at: null,
    }
  })
}

export async function contentOf({ store }: Engine, uid: string): Promise<Content | undefined> {
  const known = contents.get(uid)
  if (known) return known
  const outline = await blueprints.outline<Outline>(store.sql, uid)
  if (!outline) return undefined
  const plan = {
    metadata: plainly(outline.metadata),
    inputs: parameterViews(outline.inputs),
    outputs: plainly(outline.outputs),
    deployment_plugins_to_install: [],
    workflow_plugins_to_install: [],
    host_agent_plugins_to_install: [],
  }
  const content = { plan, workflows: workflowViews(outline), groups: plainly(outline.groups) }
  if (contents.size >= MOST_REMEMBERED) contents.clear()
  contents.set(uid, content)
  return content
}

/** A blueprint is stored only once it has parsed, so its upload is always over. */
export async function blueprintView(engine: Engine, record: BlueprintRecord): Promise<Blueprint | undefined> {
  const { uid, id, description, mainFile, digest } = record
  const content = await contentOf(engine, uid)
  const created = iso(record.createdAt)
  return (
    content && {
      id,
      description,
      main_file_name: mainFile,
      digest,
      state: 'uploaded',
      error: null,
      error_traceback: null,
      is_hidden: false,
      upload_execution: { id: uid },
      labels: await labelViews(engine, uid),
      plan: { description, ...content.plan },
      created_at: created,
      updated_at: created,
      ...ownership(record),
    }
  )
}
