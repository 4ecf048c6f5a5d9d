import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { type Execution, unless } from '../../client/index.ts'
import { withConsent } from '../consent.ts'
import { followToSuccess } from '../follow.ts'
import { parseLabels } from '../labels.ts'
import {
  BLUEPRINT_ID_FLAG,
  FILENAME_FLAG,
  type Naming,
  type Source,
  sourceOf,
  uploadBlueprint,
  withArchive,
} from '../package-source.ts'
import { dropUnused, firstRevisionOf, revisionFor } from '../revisions.ts'
import type { Session } from '../session.ts'
import { CliError, type Flag, flag, type Spec, tolerated } from '../spec.ts'
import { outline } from '../terminal/output.ts'
import { INPUTS_FLAG, readValues } from '../values.ts'
import { startWorkflow, WORKFLOW_FLAGS, type WorkflowOptions } from '../workflow.ts'

export type InstallOptions = Naming &
  WorkflowOptions & {
    path: string
    deploymentId?: string
    inputs: string[]
    update?: boolean
    workflowId?: string
    blueprintLabels?: string
    deploymentLabels?: string
  }

export const INSTALL_FLAGS: Flag[] = [
  BLUEPRINT_ID_FLAG,
  FILENAME_FLAG,
  flag('-d, --deployment-id <id>', "The deployment's id (default: the blueprint's)"),
  INPUTS_FLAG,
  flag('--update', 'If the deployment exists, bring it to this blueprint and these inputs'),
  flag('-w, --workflow-id <name>', 'The workflow to run in place of install'),
  flag('--blueprint-labels <labels>', 'key:value,key:value'),
  flag('--deployment-labels <labels>', 'key:value,key:value'),
  ...WORKFLOW_FLAGS,
  tolerated('--validate'),
  tolerated('--skip-plugins-validation'),
]

/** `made` is what to delete again if a later step fails, the latest first. */
type Installation = {
  session: Session
  given: InstallOptions
  source: Source
  made: { what: string; remove: () => Promise<unknown> }[]
}

/** Uploads the package, unless an update finds that the manager has it. Returns the blueprint's id. */
async function blueprintFor(
  { session, given, source, made }: Installation,
  inUse: string | undefined,
): Promise<string> {
  const client = await session.client()
  return withArchive(session, source, async (file) => {
    const { id, isUploaded } = given.update
      ? await revisionFor(client, source, file, inUse)
      : { id: source.id, isUploaded: false }
    if (isUploaded) return id
    await uploadBlueprint(session, { ...source, id }, file, { labels: parseLabels(given.blueprintLabels) })
    made.unshift({ what: `blueprint ${id}`, remove: () => client.blueprints.delete(id) })
    session.out.say(`Uploaded blueprint ${id}`)
    return id
  })
}

/** The steps up to the start of the workflow. `superseded` is the blueprint that an update moves away from. */
async function start(installation: Installation): Promise<{ execution: Execution; superseded?: string }> {
  const { session, given, source, made } = installation
  const [inputs, parameters] = [await readValues(given.inputs), await readValues(given.parameters)]
  const { deployments } = await session.client()
  const { out, interrupted } = session
  const id = given.deploymentId ?? source.id
  const labels = parseLabels(given.deploymentLabels)

  const existing = await unless('not_found_error', deployments.get(id, { _include: 'blueprint_id' }))
  if (existing && !given.update)
    throw new CliError(
      `Deployment '${id}' exists already. Add --update to change it, or choose another id with -b or -d.`,
    )
  const blueprint_id = await blueprintFor(installation, existing?.blueprint_id)
  interrupted.throwIfAborted()

  const run = (workflow_id: string, all: JsonObject): Promise<Execution> =>
    startWorkflow(session, given, { deployment_id: id, workflow_id, parameters: all })
  if (existing) {
    const execution = await withConsent((consent) =>
      run('update', { ...parameters, ...consent, blueprint_id, inputs, reset_inputs: true }),
    )
    return { execution, ...(existing.blueprint_id !== blueprint_id && { superseded: existing.blueprint_id }) }
  }
  await deployments.create(id, { blueprint_id, inputs, labels })
  made.unshift({ what: `deployment ${id}`, remove: () => deployments.delete(id) })
  out.say(`Created deployment ${id}`)
  interrupted.throwIfAborted()
  return { execution: await run(given.workflowId ?? 'install', parameters) }
}

/** Nothing is forced, so a deployment whose workflow did start, its reply lost, is left as it is. */
async function undo({ session: { out }, made }: Installation): Promise<void> {
  for (const { what, remove } of made) {
    await remove().then(
      () => out.say(`Deleted ${what} again`),
      (fault: Error) => out.notice(`Could not delete ${what}: ${fault.message}`),
    )
  }
}

async function report(session: Session, execution: Execution): Promise<void> {
  const { deployments, resources } = await session.client()
  const { deployment_id: id, blueprint_id } = execution
  const outputs = await unless('deployment_outputs_evaluation_error', deployments.evaluate(id, 'outputs'))
  const cluster = (await resources.list(id)).find((resource) => resource.kind === 'cluster')?.state ?? null
  const file = `${id}.kubeconfig`
  const paragraphs = [
    `\nDeployment ${id} is ${execution.workflow_id === 'update' ? 'up to date' : 'installed'}.`,
    !outputs && `Not all of its outputs have a value. To see why: ${session.command('deployments', 'outputs', id)}`,
    outputs && Object.keys(outputs).length > 0 && `Outputs:\n${outline(outputs, '  ')}`,
    cluster &&
      `Its cluster is at ${cluster.endpoint}. To reach it:\n  ${session.command('clusters', 'kubeconfig', id, '-o', file)}\n  kubectl --kubeconfig ${file} get nodes`,
  ]
  session.out.result(
    { deployment_id: id, blueprint_id, execution, outputs, cluster },
    paragraphs.filter(Boolean).join('\n\n'),
  )
}

export const command: Spec<InstallOptions> = {
  usage: '<path>',
  flags: INSTALL_FLAGS,
  examples: [
    'install slipway:hello -i name=you',
    'install kubernetes.tar.gz --blueprint-filename local.yaml --blueprint-id kube',
    'install https://example.com/app.zip -b app -i inputs.yaml --update',
  ],
  async run(given, session) {
    const source = await sourceOf(given.path, given)
    const installation: Installation = { session, given, source, made: [] }
    const { execution, superseded } = await start(installation).catch(async (error: unknown) => {
      await undo(installation)
      throw error
    })
    const ended = await followToSuccess(session, execution.id, given)

    if (superseded && superseded !== source.id && firstRevisionOf(superseded) === source.id)
      await dropUnused(await session.client(), superseded)
    await report(session, ended)
  },
}
