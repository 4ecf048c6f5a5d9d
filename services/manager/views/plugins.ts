import type { UploadedPlugin } from '../../client/index.ts'
import { needsOf } from '../../engine/wagons.ts'
import { plugins } from '../../store/index.ts'
import type { Call } from '../http/route.ts'
import type { Wagon } from '../plugins/wagon.ts'
import { iso } from '../times.ts'
import { ownership } from './ownership.ts'

export type Details = Wagon['manifest'] & { title: string; isDefinitionOnly?: boolean }

export function replacementOf(name: string, { manager }: Call): string | null {
  // Python takes these spellings for one name.
  const spelt = name.toLowerCase().replaceAll('_', '-')
  return manager.builtInPlugins.find(({ replaces }) => replaces.includes(spelt))?.name ?? null
}

export function pluginView(record: plugins.PluginRecord, call: Call): UploadedPlugin {
  const details: Details = JSON.parse(record.details)
  return {
    id: record.id,
    title: details.title,
    package_name: record.name,
    package_version: record.version,
    archive_name: details.archive_name,
    supported_platform: record.platform,
    supported_py_versions: details.supported_python_versions,
    ...details.build_server_os_properties,
    wheels: details.wheels,
    yaml_url_path: `plugin:${record.name}?version=${record.version}`,
    installation_state: [],
    is_runnable: details.main !== undefined || needsOf(record).wheels.length > 0,
    replaced_by: replacementOf(record.name, call),
    uploaded_at: iso(record.createdAt),
    ...ownership(record),
  }
}
