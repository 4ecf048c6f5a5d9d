import { randomUUID } from 'node:crypto'
import type { NewUpdate, Visibility } from '../../client/index.ts'
import { callCommand } from '../call-command.ts'
import { withConsent } from '../consent.ts'
import { FOLLOW_FLAGS, type Following, followToSuccess } from '../follow.ts'
import { labelledCommands } from '../labelled.ts'
import { parseLabels } from '../labels.ts'
import { labelsAsText, listCommand, RULE_FLAGS, VISIBILITY_FLAG } from '../listing.ts'
import { flag, type Group, type Spec, tolerated } from '../spec.ts'
import { describeMoves, printChanges, printMoves, summaryOf } from '../terminal/changes.ts'
import { outline, show } from '../terminal/output.ts'
import { INPUTS_FLAG, readValues } from '../values.ts'

type One = { id: string }

type Creation = {
  id?: string
  blueprintId: string
  inputs: string[]
  displayName?: string
  labels?: string
  siteName?: string
  generateId?: boolean
  visibility?: Visibility
}

const create = callCommand({
  usage: 'create [id]',
  summary: 'Create a deployment of an uploaded blueprint',
  flags: [
    flag('-b, --blueprint-id <id>', 'The blueprint', { required: true }),
    INPUTS_FLAG,
    flag('-n, --display-name <name>', 'A name for people (default: its id)'),
    flag('--labels <labels>', 'key:value,key:value'),
    flag('--generate-id', 'Give it a random id'),
    VISIBILITY_FLAG,
    tolerated('-s, --site-name <name>'),
    tolerated('--skip-plugins-validation'),
    tolerated('--runtime-only-evaluation'),
  ],
  examples: ['deployments create greeter -b hello -i name=you'],
  call: async ({ deployments }, given: Creation) =>
    deployments.create(given.id ?? (given.generateId ? randomUUID() : given.blueprintId), {
      blueprint_id: given.blueprintId,
      inputs: await readValues(given.inputs),
      display_name: given.displayName,
      labels: parseLabels(given.labels),
      visibility: given.visibility,
      site_name: given.siteName,
    }),
  text: ({ id }) => `Created deployment ${id}.`,
})

/** Each is a flag here and a field of the request. */
const SWITCHES = {
  preview: 'Show the changes, and make none',
  reset_inputs: 'Give the inputs that are not named their defaults, rather than their present values',
  refresh_lock: 'Resolve imports, defaults, plugins, images and the agent anew, and move the lock to them',
  delete_volumes: 'Allow disks to be deleted',
  skip_install: 'Install no new instances',
  skip_uninstall: 'Uninstall no instances that leave the blueprint',
  skip_reinstall: 'Replace no instances',
  skip_drift_check: 'Do not compare unchanged instances with their clouds',
  force_reinstall: 'Replace the changed instances, even those that could change in place',
  ignore_failure: 'Go on when an uninstall operation fails',
  install_first: '',
}

type Updating = One &
  Following & {
    blueprintId?: string
    inputs: string[]
    reinstallList: string[]
    workflowId?: string
    force?: boolean
  } & Record<string, unknown>

const update: Spec<Updating> = {
  usage: 'update <id>',
  summary: 'Move a deployment to another blueprint or other inputs',
  flags: [
    flag('-b, --blueprint-id <id>', 'The uploaded blueprint to move to'),
    INPUTS_FLAG,
    flag('-r, --reinstall-list <instance>', 'Replace this node instance too', { repeats: true }),
    flag('-w, --workflow-id <name>', 'The workflow to run in place of update'),
    ...Object.entries(SWITCHES).map(([name, help]) =>
      flag(`--${name.replaceAll('_', '-')}`, help, help ? {} : { hidden: true }),
    ),
    flag('-f, --force', 'Start although another execution of the deployment runs'),
    tolerated('--drift-only'),
    tolerated('--skip-heal'),
    ...FOLLOW_FLAGS,
  ],
  examples: [
    'deployments update hello -i name=you --preview',
    'deployments update app -b app-2',
    'deployments update app --refresh-lock',
  ],
  async run(given, session) {
    const switches = Object.keys(SWITCHES).map((name) => [
      name,
      given[name.replaceAll(/_(\w)/g, (_, letter: string) => letter.toUpperCase())],
    ])
    const request: NewUpdate = {
      ...Object.fromEntries(switches),
      blueprint_id: given.blueprintId,
      inputs: await readValues(given.inputs),
      reinstall_list: given.reinstallList,
      workflow_id: given.workflowId,
      force: given.force,
    }
    const { deployments } = await session.client()
    const started = await withConsent((consent) => deployments.update(given.id, { ...request, ...consent }))
    const { changes, moves = [], warnings = [] } = started
    for (const warning of warnings) session.out.notice(warning)
    printMoves(session.out, moves)
    printChanges(session.out, changes)
    if (!started.execution_id) return session.out.result(started, summaryOf(changes, moves))
    await followToSuccess(session, started.execution_id, given)
    session.out.result({ ...started, state: 'successful' }, `Updated deployment ${given.id}.`)
  },
}

const evaluated = (section: 'outputs' | 'capabilities'): Spec<One> =>
  callCommand({
    usage: `${section} <id>`,
    summary: `Show a deployment's ${section}`,
    examples: [`deployments ${section} hello`],
    async call({ deployments }, { id }: One) {
      const declared = (await deployments.get(id, { _include: section }))[section]
      const values = Object.entries(await deployments.evaluate(id, section))
      return Object.fromEntries(
        values.map(([name, value]) => [name, { value, description: declared[name]?.description ?? null }]),
      )
    },
    text: (values) => outline(Object.fromEntries(Object.entries(values).map(([name, { value }]) => [name, value]))),
  })

const outdated: Spec<One> = {
  usage: 'outdated <id>',
  summary: "Show what has moved upstream of a deployment's lock",
  examples: ['deployments outdated kube'],
  async run({ id }, session) {
    const { moves, warnings } = await (await session.client()).deployments.outdated(id)
    const chosen = moves.find(({ moved_by }) => moved_by === 'choice')
    const commands = {
      refresh: ['deployments', 'update', id, '--refresh-lock'],
      upgrade: ['clusters', 'upgrade', id],
      choice: ['clusters', 'upgrade', id, '--kubernetes-version', show(chosen?.upstream)],
    }
    const advice = [...new Set(moves.map(({ moved_by }) => `  ${session.command(...commands[moved_by], '--preview')}`))]
    for (const warning of warnings) session.out.notice(warning)
    const text = `${describeMoves(moves)}\n\nTo see what moving would do:\n${advice.join('\n')}`
    session.out.result({ moves, warnings }, moves.length > 0 ? text : 'Nothing has moved.')
  },
}

const LISTED =
  'id,display_name,blueprint_id,deployment_status,installation_status,created_at,updated_at,visibility,tenant_name,created_by,labels'

export const commands: Group = [
  create,
  update,
  listCommand({
    summary: 'List deployments',
    flags: [flag('-b, --blueprint-id <id>', "Only this blueprint's"), ...RULE_FLAGS],
    examples: ['deployments list', 'deployments list -b hello --json'],
    sortBy: 'created_at',
    list({ deployments }, paging, { blueprintId }, rules) {
      const query = { ...paging, blueprint_id: blueprintId, _include: LISTED }
      return rules.length > 0 ? deployments.search(rules, query) : deployments.list(query)
    },
    row: (deployment) => labelsAsText(deployment),
    columns: [
      'id',
      'blueprint_id',
      'deployment_status',
      'installation_status',
      'created_at',
      'tenant_name',
      'created_by',
      'labels',
    ],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show a deployment',
    examples: ['deployments get hello'],
    call: ({ deployments }, { id }: One) => deployments.get(id),
    text: ({ workflows: _workflows, outputs: _outputs, capabilities: _capabilities, ...deployment }) =>
      outline(labelsAsText(deployment)),
  }),
  callCommand({
    usage: 'inputs <id>',
    summary: "Show a deployment's inputs",
    examples: ['deployments inputs hello'],
    call: async ({ deployments }, { id }: One) => (await deployments.get(id, { _include: 'inputs' })).inputs,
  }),
  evaluated('outputs'),
  evaluated('capabilities'),
  callCommand({
    usage: 'lock <id>',
    summary: 'Show every version that a deployment resolved',
    examples: ['deployments lock kube'],
    call: ({ deployments }, { id }: One) => deployments.lock(id),
  }),
  outdated,
  callCommand({
    usage: 'delete <id>',
    summary: 'Delete a deployment that is uninstalled',
    flags: [
      flag('-f, --force', 'Although instances are installed. One with live resources is never deleted'),
      tolerated('-l, --with-logs'),
    ],
    examples: ['deployments delete hello'],
    call: ({ deployments }, { id, force }: One & { force?: boolean }) => deployments.delete(id, { force }),
    text: ({ id }) => `Deleted deployment ${id}.`,
  }),
  ...labelledCommands('deployments'),
]
