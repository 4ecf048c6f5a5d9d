import type { Json, JsonObject } from '../../plugins/sdk/index.ts'
import type * as M from './model.ts'

export type * from './model.ts'

export declare class BlueprintError extends Error {
  readonly problems: M.Problem[]
}
export declare function formatProblem(problem: M.Problem, severity: 'error' | 'warning'): string
export declare function parseBlueprint(
  mainFile: string,
  loader: M.Loader,
): Promise<{ blueprint: M.Blueprint; warnings: M.Problem[] }>
export declare function planDeployment(blueprint: M.Blueprint, inputs: JsonObject, random: () => number): M.Plan
/** Applies a workflow's defaults, converts strings by declared type and checks constraints. Undeclared ones pass. */
export declare function resolveParameters(blueprint: M.Blueprint, workflow: M.Workflow, given: JsonObject): JsonObject
export declare function rescale(
  plan: M.Plan,
  instances: M.Instance[],
  counts: Record<string, number | M.Resize>,
  random: () => number,
): M.Rescaled
/** How many copies of a node or scaling group one container holds now. */
export declare function countOf(plan: M.Plan, name: string): number | undefined
export declare function nodesOf<Count>(topology: M.Topology<Count>): M.Node<Count>[]
export declare function relationshipOf(node: M.Node, link: M.InstanceRelationship): M.Relationship | undefined
/** Where a `script_path` points: a namespaced one may lie in an imported blueprint's package. */
export declare function locateResource(blueprint: M.Blueprint, path: string): { blueprintId?: string; path: string }
export declare function evaluate(value: Json, scope: M.RuntimeScope): Promise<Json>
export declare function plain(value: Json): Json
export declare function inspect(blueprint: M.Blueprint, plan: M.Plan): JsonObject
