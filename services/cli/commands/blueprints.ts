import type { Visibility } from '../../client/index.ts'
import { callCommand } from '../call-command.ts'
import { labelledCommands } from '../labelled.ts'
import { parseLabels } from '../labels.ts'
import { labelsAsText, listCommand, RULE_FLAGS, VISIBILITY_FLAG } from '../listing.ts'
import { type Offline, OFFLINE_FLAGS, readOffline } from '../offline.ts'
import {
  BLUEPRINT_ID_FLAG,
  FILENAME_FLAG,
  type Naming,
  sourceOf,
  uploadBlueprint,
  withArchive,
} from '../package-source.ts'
import { flag, type Group, type Spec, tolerated } from '../spec.ts'
import { outline, table } from '../terminal/output.ts'
import { INPUTS_FLAG, readValues } from '../values.ts'
import { validate } from './validate.ts'

const inspect: Spec<Offline & { inputs: string[] }> = {
  usage: 'inspect <path>',
  summary: 'Show a blueprint as parsed and planned, with no manager',
  flags: [INPUTS_FLAG, ...OFFLINE_FLAGS],
  examples: ['blueprints inspect blueprints/hello/blueprint.yaml -i name=you --json'],
  async run(given, session) {
    const dsl = await import('../../dsl/index.ts')
    const { blueprint } = await readOffline(session, given)
    const view = dsl.inspect(blueprint, dsl.planDeployment(blueprint, await readValues(given.inputs), Math.random))
    session.out.result(view, session.out.modes.json ? undefined : outline(view))
  },
}

const schema: Spec<object> = {
  usage: 'schema',
  summary: 'Print the JSON Schema from which editors complete blueprints',
  examples: ['blueprints schema > blueprint.schema.json'],
  async run(_given, { out }) {
    const described = (await import('../../dsl/index.ts')).blueprintSchema()
    out.result(described, JSON.stringify(described, null, 2))
  },
}

const upload: Spec<Naming & { path: string; labels?: string; visibility?: Visibility }> = {
  usage: 'upload <path>',
  summary: 'Upload a folder, a main file with its folder, an archive or a URL',
  flags: [
    BLUEPRINT_ID_FLAG,
    FILENAME_FLAG,
    flag('--labels <labels>', 'key:value,key:value'),
    VISIBILITY_FLAG,
    tolerated('-a, --async-upload'),
    tolerated('--validate'),
    tolerated('-i, --icon-path <file>'),
  ],
  examples: ['blueprints upload slipway:hello', 'blueprints upload app.tar.gz -n aws.yaml -b app --labels env:dev'],
  async run(given, session) {
    const source = await sourceOf(given.path, given)
    const traits = { labels: parseLabels(given.labels), visibility: given.visibility }
    // Looked for first, since packing or downloading may take long.
    await session.client()
    const blueprint = await withArchive(session, source, (file) => uploadBlueprint(session, source, file, traits))
    session.out.result(blueprint, `Uploaded blueprint ${blueprint.id}.`)
  },
}

export const commands: Group = [
  validate,
  inspect,
  schema,
  upload,
  listCommand({
    summary: 'List blueprints',
    flags: RULE_FLAGS,
    examples: ['blueprints list', 'blueprints list --labels-rule env=dev --json'],
    sortBy: 'created_at',
    list: ({ blueprints }, query, _given, rules) =>
      rules.length > 0 ? blueprints.search(rules, query) : blueprints.list(query),
    row: ({ plan: _plan, ...blueprint }) => labelsAsText(blueprint),
    columns: ['id', 'main_file_name', 'created_at', 'visibility', 'tenant_name', 'created_by', 'labels'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show a blueprint',
    examples: ['blueprints get hello'],
    async call({ blueprints, deployments }, { id }: { id: string }) {
      const blueprint = await blueprints.get(id)
      const { items } = await deployments.list({ blueprint_id: id, _include: 'id' })
      return { ...blueprint, deployments: items.map((deployment) => deployment.id) }
    },
    text: ({ plan: _plan, ...blueprint }) => outline(labelsAsText(blueprint)),
  }),
  callCommand({
    usage: 'inputs <id>',
    summary: "List a blueprint's inputs",
    examples: ['blueprints inputs hello'],
    call: async ({ blueprints }, { id }: { id: string }) =>
      Object.entries((await blueprints.get(id)).plan.inputs).map(
        ([name, input]): Record<string, unknown> => ({ name, ...input }),
      ),
    text: (inputs) => table(inputs, ['name', 'type', 'default', 'description']),
  }),
  callCommand({
    usage: 'delete <id>',
    summary: 'Delete a blueprint that has no deployments',
    flags: [flag('-f, --force', 'Although another blueprint imports it')],
    examples: ['blueprints delete hello'],
    call: ({ blueprints }, { id, force }: { id: string; force?: boolean }) => blueprints.delete(id, { force }),
    text: ({ id }) => `Deleted blueprint ${id}.`,
  }),
  ...labelledCommands('blueprints'),
]
