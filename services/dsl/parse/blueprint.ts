import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { evaluateEverywhere } from '../functions/everywhere.ts'
import { StaticEvaluator } from '../functions/static.ts'
import { defined, mapValues } from '../json.ts'
import { Budget } from '../limits.ts'
import type { Blueprint, Loader, Output, Problem } from '../model.ts'
import { Problems } from '../problems.ts'
import { DSL_VERSIONS } from '../syntax/grammar.ts'
import { topologyOf } from '../topology.ts'
import { readBuiltInDefaults } from './defaults.ts'
import { FileReader, type Files } from './files.ts'
import { readGroups } from './groups.ts'
import { Implementations } from './implementations.ts'
import { Interfaces } from './interfaces.ts'
import { Merged, type Section } from './merge.ts'
import { type Nodes, readNodes, type Workshop } from './nodes.ts'
import { readPlugins } from './plugins.ts'
import { checkReferences } from './references.ts'
import { readScalingGroups } from './scaling-groups.ts'
import { Schemas } from './schemas.ts'
import { readTypes } from './types.ts'
import { readWorkflows } from './workflows.ts'

type Sections = Omit<Blueprint, 'nodes' | 'nodeTypes' | 'relationshipTypes'>

/** Reads a blueprint and its imports. Throws a BlueprintError that holds all of its problems. */
export async function parseBlueprint(
  mainFile: string,
  loader: Loader,
): Promise<{ blueprint: Blueprint; warnings: Problem[] }> {
  const problems = new Problems()
  const budget = new Budget()
  const files = await new FileReader(loader, problems, budget).read(mainFile)
  // Going on would report every name that the unread file defines.
  if (!files.complete) problems.throwIfAny()

  const { nodes, sections } = resolve(files, loader, problems, budget)
  const known = { inputs: sections.inputs, nodes, version: files.version }
  // A trial without inputs finds the faults of calls while their source lines are still at hand.
  const trial = new StaticEvaluator({
    nodes,
    problems,
    budget,
    check: (call, context) => checkReferences(call, context, known),
  })
  evaluateEverywhere(nodes.values(), sections, trial)
  problems.throwIfAny()

  const blueprint: Blueprint = { ...sections, ...topologyOf([...nodes.values()]) }
  budget.checkSize(blueprint, 'the blueprint')
  return { blueprint, warnings: problems.warnings }
}

function resolve(
  files: Files,
  loader: Loader,
  problems: Problems,
  budget: Budget,
): { nodes: Nodes; sections: Sections } {
  const { version, importedBlueprints } = files
  const merged = new Merged(files, problems)
  const plugins = readPlugins(merged.section('plugins'), problems)
  const schemas = new Schemas(merged.section('data_types'), version, problems, budget)
  const implementations = new Implementations({ plugins, importedBlueprints }, loader, problems)
  const interfaces = new Interfaces(schemas, implementations, problems, budget)
  const types = readTypes(merged, schemas, interfaces, problems)
  const shop: Workshop = { templates: merged.section('node_templates'), types, schemas, interfaces, problems }
  const nodes = readNodes(shop)
  const groups = readGroups(merged.section('groups'), merged, shop)
  const sections: Sections = defined({
    dslVersion: DSL_VERSIONS[version] ?? '',
    description: merged.first('description'),
    metadata: merged.first('metadata') ?? {},
    inputs: mapValues(merged.section('inputs'), ({ value, site }, name) => schemas.input(value, name, site)),
    dataTypes: schemas.dataTypes,
    workflows: readWorkflows(merged.section('workflows'), schemas, implementations),
    outputs: readOutputs(merged.section('outputs')),
    capabilities: readOutputs(merged.section('capabilities')),
    labels: mapValues(merged.section('labels'), ({ value }) => value.values ?? []),
    blueprintLabels: mapValues(merged.section('blueprint_labels'), ({ value }) => value.values ?? []),
    resourceTags: mapValues(merged.section('resource_tags'), ({ value }) => value),
    deploymentSettings: (merged.first('deployment_settings') ?? {}) as JsonObject,
    groups,
    scalingGroups: readScalingGroups({ policies: merged.section('policies'), groups, nodes }, problems, budget),
    plugins,
    importedBlueprints,
    builtInDefaults: readBuiltInDefaults(shop),
  })
  return { nodes, sections }
}

function readOutputs(section: Section<'outputs'>): Record<string, Output> {
  return mapValues(section, ({ value: { value = null, description } }) => defined({ value, description }))
}
