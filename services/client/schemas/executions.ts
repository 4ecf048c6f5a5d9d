import { z } from 'zod'
import { flag, id, mapping, owned, time, unsupported } from './common.ts'

export const execution = z.object({
  id: z.string(),
  workflow_id: z.string(),
  deployment_id: z.string(),
  blueprint_id: z.string(),
  parameters: mapping,
  status: z.string(),
  /** As `status`, but `completed` for `terminated`. */
  status_display: z.string(),
  error: z.string(),
  is_dry_run: z.boolean(),
  is_system_workflow: z.boolean(),
  scheduled_for: z.null(),
  created_at: time,
  started_at: time.nullable(),
  ended_at: time.nullable(),
  ...owned,
})

export const newExecution = z.object({
  deployment_id: id,
  workflow_id: id,
  parameters: mapping.nullish(),
  allow_custom_parameters: flag,
  force: flag,
  dry_run: flag,
  queue: flag,
  scheduled_time: unsupported('Slipway does not schedule executions'),
})

export const executionAction = z.enum(['cancel', 'force-cancel', 'kill', 'resume', 'force-resume'])

export const event = z.object({
  type: z.enum(['cloudify_event', 'cloudify_log']),
  event_type: z.string().nullable(),
  level: z.string(),
  message: z.string(),
  timestamp: time,
  reported_timestamp: time,
  /** From 0, within its execution. */
  sequence: z.int(),
  execution_id: z.string(),
  workflow_id: z.string(),
  deployment_id: z.string(),
  blueprint_id: z.string(),
  node_name: z.string().nullable(),
  node_instance_id: z.string().nullable(),
  operation: z.string().nullable(),
  source_id: z.string().nullable(),
  target_id: z.string().nullable(),
  error_causes: z.null(),
})

/** A line of the live stream. An empty batch shows that the line is alive; `trouble` is what could not be stored. */
export const progress = z.union([
  z.object({ events: z.array(event) }),
  z.object({ trouble: z.string() }),
  z.object({ ended: execution }),
])

export type Execution = z.infer<typeof execution>
export type NewExecution = z.input<typeof newExecution>
export type ExecutionAction = z.infer<typeof executionAction>
export type Event = z.infer<typeof event>
export type Progress = z.infer<typeof progress>
