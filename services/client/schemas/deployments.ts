import { z } from 'zod'
import { flag, id, json, label, mapping, newLabels, newVisibility, owned, text, time, unsupported } from './common.ts'

const declared = z.record(z.string(), z.object({ value: json, description: z.string().optional() }))

const workflow = z.object({
  name: z.string(),
  plugin: z.string(),
  operation: z.string(),
  parameters: z.record(z.string(), mapping),
  is_cascading: z.boolean(),
  is_available: z.boolean(),
  created_at: z.null(),
})

export const deployment = z.object({
  id: z.string(),
  display_name: z.string(),
  blueprint_id: z.string(),
  description: z.string().nullable(),
  inputs: mapping,
  outputs: declared,
  capabilities: declared,
  workflows: z.array(workflow),
  groups: mapping,
  scaling_groups: mapping,
  labels: z.array(label),
  installation_status: z.enum(['active', 'inactive']),
  deployment_status: z.enum(['good', 'in_progress', 'requires_attention']),
  latest_execution: z.string().nullable(),
  latest_execution_status: z.enum(['completed', 'failed', 'cancelled', 'in_progress']).nullable(),
  site_name: z.null(),
  created_at: time,
  updated_at: time,
  ...owned,
})

export const newDeployment = z.object({
  blueprint_id: id,
  inputs: mapping.nullish(),
  display_name: text.min(1).nullish(),
  visibility: newVisibility,
  labels: newLabels.nullish(),
  site_name: unsupported('Slipway has no sites'),
})

/** Values are as the blueprint gives them, so a secret shows only as its name. */
export const change = z.object({
  action: z.enum(['create', 'update', 'replace', 'delete']),
  node: z.string(),
  type: z.string(),
  instance: z.string(),
  properties: z.array(
    z.object({
      property: z.string(),
      before: json.optional(),
      after: json.optional(),
      forces_replacement: z.boolean(),
    }),
  ),
  reason: z.string().optional(),
})

export const plan = z.object({
  changes: z.array(change),
  warnings: z.array(z.string()),
  /** Those that it needs, and that do not exist or are private to another user. */
  missing_secrets: z.array(z.string()),
  /** Of the machines that it rents: with each pool at its `min` of the cheapest, and at its `max` of the dearest. */
  cost_per_hour: z.object({ least: z.number(), most: z.number(), description: z.string() }).optional(),
})

export const lockFindings = z.object({
  /** The entries whose source means something else by now. `choice` is a person's, in an upgrade. */
  moves: z.array(
    z.object({ name: z.string(), locked: json, upstream: json, moved_by: z.enum(['refresh', 'upgrade', 'choice']) }),
  ),
  /** What could not be resolved. */
  warnings: z.array(z.string()),
})

export const newUpdate = z.object({
  blueprint_id: id.nullish(),
  inputs: mapping.nullish(),
  workflow_id: id.nullish(),
  reinstall_list: z.array(text).nullish(),
  preview: flag,
  force: flag,
  reset_inputs: flag,
  refresh_lock: flag,
  delete_volumes: flag,
  skip_install: flag,
  skip_uninstall: flag,
  skip_reinstall: flag,
  skip_drift_check: flag,
  force_reinstall: flag,
  ignore_failure: flag,
  install_first: unsupported(
    'Slipway removes before it installs. Add the new nodes in one update, and drop the old in the next',
  ),
})

export const update = z.object({
  id: z.string(),
  deployment_id: z.string(),
  execution_id: z.string().nullable(),
  state: z.enum(['preview', 'updating', 'successful', 'failed']),
  old_blueprint_id: z.string(),
  new_blueprint_id: z.string(),
  old_inputs: mapping,
  new_inputs: mapping,
  steps: z.array(z.object({ action: z.string(), entity_type: z.string(), entity_id: z.array(z.string()) })),
  changes: z.array(change),
  ...lockFindings.partial().shape,
  recursive_dependencies: mapping,
  created_at: time,
  ...owned,
})

export const node = z.object({
  id: z.string(),
  deployment_id: z.string(),
  blueprint_id: z.string(),
  host_id: z.string().nullable(),
  type: z.string(),
  type_hierarchy: z.array(z.string()),
  properties: mapping,
  operations: mapping,
  relationships: z.array(mapping),
  number_of_instances: z.int(),
  planned_number_of_instances: z.int(),
  deploy_number_of_instances: z.int(),
  min_number_of_instances: z.int(),
  max_number_of_instances: z.int(),
  actual_number_of_instances: z.int(),
  actual_planned_number_of_instances: z.int(),
  ...owned,
})

export const nodeInstance = z.object({
  id: z.string(),
  node_id: z.string(),
  deployment_id: z.string(),
  host_id: z.string().nullable(),
  index: z.int(),
  state: z.string(),
  version: z.int(),
  runtime_properties: mapping,
  system_properties: mapping,
  relationships: z.array(z.object({ type: z.string(), target_id: z.string(), target_name: z.string() })),
  scaling_groups: z.array(z.object({ name: z.string(), id: z.string() })),
  ...owned,
})

export type Workflow = z.infer<typeof workflow>
export type Deployment = z.infer<typeof deployment>
export type NewDeployment = z.input<typeof newDeployment>
export type Change = z.infer<typeof change>
export type Plan = z.infer<typeof plan>
export type NewUpdate = z.input<typeof newUpdate>
export type Update = z.infer<typeof update>
export type Node = z.infer<typeof node>
export type NodeInstance = z.infer<typeof nodeInstance>
export type LockFindings = z.infer<typeof lockFindings>
