import { z } from 'zod'
import { id, label, mapping, newLabels, newVisibility, owned, text, time } from './common.ts'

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

const packageParams = {
  application_file_name: text.nullish(),
  blueprint_archive_url: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }).nullish(),
}

export const uploadParams = z.object({ ...packageParams, visibility: newVisibility, labels: newLabels.nullish() })

export const planParams = z.object({
  ...packageParams,
  inputs: mapping.default({}),
  /** If it exists, the plan is that of updating it. */
  deployment_id: id.optional(),
})

export const plugin = z.object({
  id: z.string(),
  title: z.string(),
  package_name: z.string(),
  package_version: z.string(),
  archive_name: z.string().nullable(),
  supported_platform: z.string(),
  supported_py_versions: z.array(z.string()),
  distribution: z.string().nullable(),
  distribution_release: z.string().nullable(),
  distribution_version: z.string().nullable(),
  wheels: z.array(z.string()),
  yaml_url_path: z.string(),
  installation_state: z.array(mapping),
  uploaded_at: time,
  ...owned,
})

export type Blueprint = z.infer<typeof blueprint>
export type UploadedBlueprint = z.infer<typeof uploadedBlueprint>
export type UploadParams = z.input<typeof uploadParams>
export type PlanParams = z.input<typeof planParams>
export type UploadedPlugin = z.infer<typeof plugin>
