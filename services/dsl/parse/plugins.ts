import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { asCall } from '../functions/calls.ts'
import { defined, mapValues, own } from '../json.ts'
import type { PluginDeclaration } from '../model.ts'
import type { Problems } from '../problems.ts'
import { describe } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { fitsPrimitive } from '../values.ts'
import type { Import } from './files.ts'
import type { Section } from './merge.ts'

export function readPlugins(section: Section<'plugins'>, problems: Problems): Record<string, PluginDeclaration> {
  return mapValues(section, ({ value, site, file }, name) => {
    const { executor = 'central_deployment_agent', install = true, source, properties } = value
    if (install && !source && !value.package_name) {
      const message = `plugin '${name}' is to be installed, but has no 'source' or 'package_name'`
      problems.report('missing-key', message, site, "add one, or 'install: false'")
    }
    return defined({
      executor,
      install,
      source,
      packageName: value.package_name,
      packageVersion: value.package_version,
      properties: properties && propertyValues(name, properties, file.origin, problems),
    })
  })
}

function propertyValues(
  plugin: string,
  declared: Record<string, { type?: string; value?: JsonObject[string] }>,
  origin: Import | undefined,
  problems: Problems,
): JsonObject {
  const given = origin?.properties ?? {}
  for (const [name, value] of Object.entries(given)) {
    const property = own(declared, name)
    if (!property) {
      const hint = suggest(name, Object.keys(declared))
      problems.report('unknown-property', `plugin '${plugin}' has no property '${name}'`, [given, name, 'key'], hint)
    } else if (property.type && !asCall(value) && !fitsPrimitive(value, property.type)) {
      const message = `property '${name}' of plugin '${plugin}' must be of type ${property.type}, but is ${describe(value)}`
      problems.report('wrong-type', message, [given, name])
    }
  }
  const preset = Object.entries(declared).flatMap(([name, { value }]) =>
    value === undefined ? [] : [[name, value] as const],
  )
  return { ...Object.fromEntries(preset), ...given }
}
