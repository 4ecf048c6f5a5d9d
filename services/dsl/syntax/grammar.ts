import {
  about,
  anything,
  boolean,
  either,
  integer,
  list,
  listOf,
  mapOf,
  mapping,
  matching,
  oneOf,
  record,
  reference,
  seconds,
  since,
  string,
  type Written,
} from './rules.ts'

/** A version's index is its minor number. */
export const DSL_VERSIONS = [0, 1, 2, 3, 4, 5].map((minor) => `cloudify_dsl_1_${minor}`)
export const LATEST_VERSION = DSL_VERSIONS.length - 1
export const RAISE_VERSION = "raise the main file's version"

const executor = about('Where it runs.', oneOf('central_deployment_agent', 'host_agent'))

const propertyFields = {
  type: about('string, integer, float, boolean, list, dict, regex, textarea, or the name of a data type.', reference),
  default: { ...anything, nullable: true },
  description: string,
  required: since(2, about('Whether a value must be given when there is no default. True unless set.', boolean)),
}
const properties = mapOf(record(propertyFields))

const parameterFields = {
  ...propertyFields,
  item_type: since(4, about("The type of a list's items.", string)),
  constraints: about('Conditions on the value, such as {in_range: [1, 5]}.', listOf(mapping)),
}

const input = record({
  ...parameterFields,
  display_label: since(3, string),
  hidden: since(3, boolean),
  display: record({ rows: integer }),
})

const operationFields = {
  implementation: about("A plugin's task, a script of the package, a URL, or a script of several lines.", reference),
  executor,
  max_retries: since(1, about('-1 retries without end.', { ...integer, minimum: -1 })),
  retry_interval: since(1, about('In seconds.', seconds)),
  timeout: about('In seconds.', seconds),
  timeout_recoverable: about('Whether an operation that timed out is retried.', boolean),
}
const typeInterfaces = mapOf(mapOf(either(reference, record({ ...operationFields, inputs: mapOf(input) }))))
const templateInterfaces = mapOf(mapOf(either(reference, record({ ...operationFields, inputs: mapping }))))

const count = either({ ...integer, minimum: 0 }, mapping)
const scaling = record({
  default_instances: about('How many copies each container starts with.', count),
  min_instances: count,
  max_instances: either(either({ ...integer, minimum: -1 }, oneOf('UNBOUNDED')), mapping),
})

const relationship = record(
  {
    type: reference,
    target: about('The name of a node template.', reference),
    properties: mapping,
    source_interfaces: templateInterfaces,
    target_interfaces: templateInterfaces,
  },
  ['type', 'target'],
)

// `type` is not required here, because a template may only add relationships to one of another file.
const nodeTemplate = record({
  type: about('The name of a node type.', reference),
  properties: mapping,
  interfaces: templateInterfaces,
  relationships: listOf(relationship),
  capabilities: since(3, record({ scalable: record({ properties: scaling }) })),
  instances: about(
    'The older form of capabilities.scalable.',
    record({ deploy: { ...integer, minimum: 0 } }, ['deploy']),
  ),
})

const plugin = record(
  {
    executor,
    source: string,
    install: boolean,
    install_arguments: since(1, string),
    package_name: since(2, string),
    package_version: since(2, string),
    supported_platform: since(2, string),
    distribution: since(2, string),
    distribution_version: since(2, string),
    distribution_release: since(2, string),
    properties_description: since(5, string),
    properties: since(5, mapOf(record({ type: string, description: string, display_label: string, value: anything }))),
  },
  ['executor'],
)

const availability = record({
  available: boolean,
  node_instances_active: listOf(oneOf('all', 'partial', 'none')),
  node_types_required: listOf(string),
})

const workflow = record(
  {
    mapping: reference,
    parameters: mapOf(record(parameterFields)),
    is_cascading: boolean,
    availability_rules: since(4, availability),
  },
  ['mapping'],
)

const trigger = record({ type: reference, parameters: mapping }, ['type'])
const groupPolicy = record({ type: reference, properties: mapping, triggers: mapOf(trigger) }, ['type'])
const group = record({ members: listOf(reference), policies: mapOf(groupPolicy) }, ['members'])
const policy = record({ type: oneOf('cloudify.policies.scaling'), properties: scaling, targets: listOf(reference) }, [
  'type',
  'targets',
])

const DURATION = String.raw`\d+ ?(?:min(?:ute)?|h(?:our)?|d(?:ay)?|w(?:eek)?|mo(?:nth)?|y(?:ear)?)s?`
const duration = matching(`^${DURATION}$`, "a duration such as '2 weeks' or '30min'")
const moment = matching(
  String.raw`^(?:(?:\+${DURATION} ?){1,9}|(?:\d{4}-\d\d?-\d\d? )?\d\d?:\d\d?)$`,
  "a time such as '2030-01-31 18:00', '18:00' or '+1 day'",
)
const weekday = matching('(?:[Ss][UuAa]|[Mm][Oo]|[Tt][UuHh]|[Ww][Ee]|[Ff][Rr])$', "a weekday such as 'mo' or '2tu'")

const schedule = record(
  {
    workflow: reference,
    workflow_parameters: mapping,
    execution_arguments: record({
      force: boolean,
      is_dry_run: boolean,
      wait_after_fail: integer,
      allow_custom_parameters: boolean,
    }),
    since: moment,
    until: moment,
    recurrence: duration,
    timezone: string,
    weekdays: listOf(weekday),
    count: integer,
    default_enabled: boolean,
    stop_after_fail: boolean,
    slip: integer,
  },
  ['workflow', 'since'],
)

const output = record({ description: string, value: anything }, ['value'])

export const document = record({
  tosca_definitions_version: about('The version of the language.', oneOf(...DSL_VERSIONS)),
  description: since(2, string),
  metadata: mapping,
  imports: about(
    'Files of the package, URLs, plugin:NAME and blueprint:ID, each with an optional namespace-- in front.',
    listOf(either(string, mapOf(since(5, mapping)))),
  ),
  dsl_definitions: about('A place for YAML anchors.', either(mapping, list)),
  inputs: about('Values given when a deployment is made; read with get_input.', mapOf(input)),
  data_types: since(2, mapOf(record({ derived_from: reference, description: string, version: string, properties }))),
  node_types: mapOf(
    record({
      derived_from: reference,
      properties,
      runtime_properties: since(5, properties),
      interfaces: typeInterfaces,
    }),
  ),
  relationships: mapOf(
    record({
      derived_from: reference,
      properties,
      source_interfaces: typeInterfaces,
      target_interfaces: typeInterfaces,
    }),
  ),
  node_templates: about('The parts of a deployment.', mapOf(nodeTemplate)),
  plugins: mapOf(plugin),
  workflows: mapOf(either(reference, workflow)),
  groups: mapOf(group),
  policies: since(3, about('Groups that scale as one.', mapOf(policy))),
  policy_types: mapOf(record({ source: string, properties }, ['source'])),
  policy_triggers: mapOf(record({ source: string, parameters: properties }, ['source'])),
  outputs: about('Values that a deployment shows to people.', mapOf(output)),
  capabilities: about('Values that other deployments read with get_capability.', mapOf(output)),
  labels: mapOf(record({ values: listOf(either(string, mapping)) }, ['values'])),
  blueprint_labels: mapOf(record({ values: listOf(string) }, ['values'])),
  resource_tags: since(3, mapping),
  deployment_settings: record({
    display_name: either(string, mapping),
    id_template: string,
    default_groups: list,
    default_schedules: mapOf(schedule),
  }),
})

export type Document = Written<typeof document>
export type WrittenParameter = Written<typeof input>
export type WrittenTypeInterfaces = Written<typeof typeInterfaces>
export type WrittenInterfaces = Written<typeof templateInterfaces>
export type WrittenScaling = Written<typeof scaling>
export type WrittenRelationship = Written<typeof relationship>
export type WrittenNode = Written<typeof nodeTemplate>
export type WrittenGroupPolicy = Written<typeof groupPolicy>
