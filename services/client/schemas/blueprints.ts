import { z } from 'zod'
import { flag, id, label, mapping, newLabels, newVisibility, owned, text, time, webUrl } from './common.ts'

export const blueprint = z.object({
  id: z.string(),
  description: z.string().nullable(),
  main_file_name: z.string(),
  /** SHA-256 of the package. */
  digest: z.string(),
  state: z.literal('uploaded'),
  error: z.null(),
  error_traceback: z.null(),
  is_hidden: z.boolean(),
  upload_execution: z.object({ id: z.string() }),
  labels: z.array(label),
  plan: z.object({
    description: z.string().nullable(),
    metadata: mapping,
    inputs: z.record(z.string(), mapping),
    outputs: mapping,
    deployment_plugins_to_install: z.array(mapping),
    workflow_plugins_to_install: z.array(mapping),
    host_agent_plugins_to_install: z.array(mapping),
  }),
  created_at: time,
  updated_at: time,
  ...owned,
})

export const uploadedBlueprint = blueprint.extend({ warnings: z.array(z.string()) })

export const stageParams = z.object({ blueprint_archive_url: webUrl.nullish() })

export const stagedPackage = z.object({
  id: z.string(),
  /** Its YAML files. `is_blueprint` marks those that look like a main file. */
  files: z.array(z.object({ name: z.string(), is_blueprint: z.boolean() })),
})

export const shippedBlueprint = z.object({ package: z.string(), file: z.string(), description: z.string() })

const packageParams = {
  ...stageParams.shape,
  application_file_name: text.nullish(),
  staged_package: id.nullish(),
  shipped_package: id.nullish(),
}

export const uploadParams = z.object({ ...packageParams, visibility: newVisibility, labels: newLabels.nullish() })

export const planQuestion = z.object({
  inputs: mapping.default({}),
  /** If it exists, the plan is that of updating it. */
  deployment_id: id.optional(),
  /** The cost takes calls to the clouds. */
  skip_cost: flag,
})

export const planParams = planQuestion.extend(packageParams)

export type Blueprint = z.infer<typeof blueprint>
export type UploadedBlueprint = z.infer<typeof uploadedBlueprint>
export type UploadParams = z.input<typeof uploadParams>
export type PlanParams = z.input<typeof planParams>
export type StagedPackage = z.infer<typeof stagedPackage>
export type ShippedBlueprint = z.infer<typeof shippedBlueprint>
export type PlanQuestion = z.input<typeof planQuestion>
