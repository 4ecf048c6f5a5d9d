import { defined } from '../json.ts'
import type { Workflow } from '../model.ts'
import type { Site } from '../places.ts'
import type { Implementations } from './implementations.ts'
import type { Section } from './merge.ts'
import type { Schemas } from './schemas.ts'

export function readWorkflows(
  section: Section<'workflows'>,
  schemas: Schemas,
  implementations: Implementations,
): Record<string, Workflow> {
  const workflows: Record<string, Workflow> = {}
  for (const [name, { value, site }] of section) {
    const written = typeof value === 'string' ? { mapping: value } : value
    const { mapping, availability_rules: rules } = written
    const parameters = schemas.parameters(written.parameters, `workflow '${name}'`)
    const at: Site = written === value ? [written, 'mapping'] : [site[0], site[1]]
    const found = mapping === undefined ? undefined : implementations.resolve(mapping, parameters, at)
    if (!found) continue
    if (found.kind === 'script') parameters[found.input] = { default: mapping, required: true }
    const task = found.kind === 'task' ? found.task : 'script_runner.tasks.execute_workflow'
    workflows[name] = defined({
      mapping: `${found.plugin}.${task}`,
      plugin: found.plugin,
      task,
      parameters,
      isCascading: written.is_cascading ?? false,
      availability:
        rules &&
        defined({
          available: rules.available,
          nodeInstancesActive: rules.node_instances_active,
          nodeTypesRequired: rules.node_types_required,
        }),
    })
  }
  return workflows
}
