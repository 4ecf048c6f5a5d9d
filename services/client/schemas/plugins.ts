import { z } from 'zod'
import { flag, mapping, newVisibility, owned, text, time, webUrl } from './common.ts'

export const builtInPlugin = z.object({ name: z.string(), description: z.string(), replaces: z.array(z.string()) })

/** The wagon is the form's file, unless it has a URL. */
export const pluginParts = z
  .object({
    wagon_url: webUrl.optional(),
    yaml: z.string().optional(),
    yaml_url: webUrl.optional(),
    title: text.optional(),
    visibility: newVisibility,
    types_only: flag,
  })
  .refine(({ yaml, yaml_url }) => yaml === undefined || !yaml_url, 'expected yaml or yaml_url, and not both')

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
  /** False for one that was uploaded only for its types. */
  is_runnable: z.boolean(),
  /** The built-in plugin that does its job. */
  replaced_by: z.string().nullable(),
  uploaded_at: time,
  ...owned,
})

export const pluginResolution = plugin.extend({ definition: z.string() })

export type UploadedPlugin = z.infer<typeof plugin>
export type BuiltInPlugin = z.infer<typeof builtInPlugin>
export type PluginResolution = z.infer<typeof pluginResolution>
export type PluginParts = z.input<typeof pluginParts>
