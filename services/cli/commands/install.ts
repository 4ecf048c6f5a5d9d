import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { type Client, type Execution, unless } from '../../client/index.ts'
import { withConsent } from '../consent.ts'
import { followToSuccess } from '../follow.ts'
import { parseLabels } from '../labels.ts'
import {
  BLUEPRINT_ID_FLAG,
  FILENAME_FLAG,
  INPUTS_FLAG,
  type Naming,
  readValues,
  type Source,
  sourceOf,
  withArchive,
} from '../package-source.ts'
import { dropUnused, firstRevisionOf, revisionFor } from '../revisions.ts'
import type { Session } from '../session.ts'
import { CliError, type Flag, flag, type Spec, tolerated } from '../spec.ts'
import { outline } from '../terminal/output.ts'
import { uploading } from '../upload.ts'
import { WORKFLOW_FLAGS, type WorkflowOptions } from '../workflow-flags.ts'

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

/** The steps up to the start of the workflow. Those that were taken are undone if a later one fails. */
class Installation {
  readonly #session: Session
  readonly #client: Client
  readonly #given: InstallOptions
  readonly #source: Source
  readonly #made: { what: string; remove: () => Promise<unknown> }[] = []
  /** The blueprint that an update moves away from. */
  superseded: string | undefined

  constructor(session: Session, client: Client, given: InstallOptions, source: Source) {
    this.#session = session
    this.#client = client
    this.#given = given
    this.#source = source
  }

  async start(inputs: JsonObject, parameters: JsonObject): Promise<Execution> {
    try {
      return await this.#start(inputs, parameters)
    } catch (error) {
      // Nothing is forced, so a deployment whose workflow did start, its reply lost, is left as it is.
      const { out } = this.#session
      for (const { what, remove } of this.#made.reverse()) {
        await remove().then(
          () => out.say(`Deleted ${what} again`),
          (fault: Error) => out.notice(`Could not delete ${what}: ${fault.message}`),
        )
      }
      throw error
    }
  }

  async #start(inputs: JsonObject, parameters: JsonObject): Promise<Execution> {
    const { deployments, executions } = this.#client
    const { update, workflowId, force, allowCustomParameters, deploymentLabels } = this.#given
    const { out, interrupted } = this.#session
    const id = this.#given.deploymentId ?? this.#source.id
    const labels = parseLabels(deploymentLabels)

    const existing = await unless('not_found_error', deployments.get(id, { _include: 'blueprint_id' }))
    if (existing && !update)
      throw new CliError(
        `Deployment '${id}' exists already. Add --update to change it, or choose another id with -b or -d.`,
      )
    const blueprint_id = await withArchive(this.#session, this.#source, async (file) => {
      const revision = update
        ? await revisionFor(this.#client, this.#source, file, existing?.blueprint_id)
        : { id: this.#source.id, isUploaded: false }
      if (!revision.isUploaded) await this.#upload(file, revision.id)
      return revision.id
    })
    interrupted.throwIfAborted()

    const start = (workflow_id: string, all: JsonObject): Promise<Execution> =>
      executions.start({
        deployment_id: id,
        workflow_id,
        parameters: all,
        force,
        allow_custom_parameters: allowCustomParameters,
      })
    if (existing) {
      if (existing.blueprint_id !== blueprint_id) this.superseded = existing.blueprint_id
      return withConsent((consent) =>
        start('update', { ...parameters, ...consent, blueprint_id, inputs, reset_inputs: true }),
      )
    }
    await deployments.create(id, { blueprint_id, inputs, labels })
    this.#made.push({ what: `deployment ${id}`, remove: () => deployments.delete(id) })
    out.say(`Created deployment ${id}`)
    interrupted.throwIfAborted()
    return start(workflowId ?? 'install', parameters)
  }

  async #upload(file: string, id: string): Promise<void> {
    const { blueprints } = this.#client
    const { out, interrupted } = this.#session
    const params = {
      application_file_name: this.#source.mainFile && encodeURI(this.#source.mainFile),
      labels: parseLabels(this.#given.blueprintLabels),
    }
    const { warnings } = await uploading(this.#session, file, (upload) =>
      blueprints.upload(id, params, upload, interrupted),
    )
    this.#made.push({ what: `blueprint ${id}`, remove: () => blueprints.delete(id) })
    for (const warning of warnings) out.notice(warning)
    out.say(`Uploaded blueprint ${id}`)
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
    const [inputs, parameters] = [await readValues(given.inputs), await readValues(given.parameters)]
    const installation = new Installation(session, await session.client(), given, source)
    const { id } = await installation.start(inputs, parameters)
    const execution = await followToSuccess(session, id, given)

    const { superseded } = installation
    if (superseded && superseded !== source.id && firstRevisionOf(superseded) === source.id)
      await dropUnused(await session.client(), superseded)
    await report(session, execution)
  },
}
