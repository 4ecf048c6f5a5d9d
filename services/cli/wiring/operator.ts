import { basename, join } from 'node:path'
import { VERSION } from '../../../plugins/sdk/release.ts'
import type { Client } from '../../client/index.ts'
import type { Site } from '../../operator/install/deploy.ts'
import type { Project, Watch } from '../../operator/project/watches.ts'
import { runnable } from '../invocation.ts'
import type { Session } from '../session.ts'
import { CliError, flag, type Group, type Spec } from '../spec.ts'
import { withFolder } from '../upload.ts'

type Located = { watches?: string; kubeconfig?: string }
type Placed = Located & { name?: string; namespace?: string; timeout?: number }

const WATCHES = flag('--watches <file>', 'A watches file, or a blueprint that names its kind (default: watches.yaml)')
const KUBECONFIG = flag('--kubeconfig <file>', "The cluster's kubeconfig (default: as for kubectl)")
const PLACE_FLAGS = [
  WATCHES,
  KUBECONFIG,
  flag('--name <name>', "The operator's name (default: its folder's)"),
  flag('--namespace <name>', "The operator's own namespace (default: NAME-system)"),
  flag('--timeout <seconds>', 'How long to wait for the cluster (default: 300)', { whole: true }),
]

async function projectAt(file: string | undefined, { out }: Session): Promise<Project> {
  const project = await (await import('../../operator/project/watches.ts')).readProject(
    file ?? 'watches.yaml',
    process.env,
  )
  for (const warning of project.warnings) out.notice(`warning: ${warning}`)
  return project
}

function whyManager(watches: Watch[]): string | undefined {
  const reasonOf = (watch: Watch): string | undefined =>
    'blueprint' in watch ? watch.blueprint.managerReason : undefined
  const needy = watches.find(reasonOf)
  return needy && `The blueprint of ${needy.kind} needs a manager, since ${reasonOf(needy)}.`
}

async function managerFor({ watches }: Project, session: Session): Promise<Client | undefined> {
  const why = whyManager(watches)
  if (!why) return undefined
  try {
    const client = await session.reconnect()
    await client.blueprints.list({ _size: 1, _include: 'id' })
    return client
  } catch (error) {
    throw new CliError(`${why} ${(error as Error).message}`)
  }
}

async function yamlOf(documents: object[]): Promise<string> {
  const { dump } = await import('js-yaml')
  return documents
    .map((document) => dump(JSON.parse(JSON.stringify(document)), { lineWidth: -1 }))
    .join('---\n')
    .trimEnd()
}

async function withSite(
  given: Placed,
  project: Project,
  session: Session,
  work: (site: Site) => Promise<void>,
): Promise<void> {
  const { connect, objectsOver } = await import('../../operator/cluster.ts')
  const name =
    given.name ??
    basename(project.folder)
      .toLowerCase()
      .replaceAll(/[^a-z\d]+/g, '-')
  if (!/^[a-z\d]([a-z\d-]{0,50}[a-z\d])?$/.test(name))
    throw new CliError(`'${name}' cannot name an operator. Give --name up to 52 lower-case letters, digits and "-".`)
  const [transport, signal] = [await connect(given.kubeconfig, process.env), session.interrupted]
  const place = { name, namespace: given.namespace ?? `${name}-system`, patienceMs: (given.timeout ?? 300) * 1000 }
  const say = (text: string): void => session.out.say(text)
  await work({ ...place, objects: objectsOver(transport, signal), say, signal }).finally(() => transport.close())
}

type Running = {
  package?: string
  lease?: string
  roleBinding?: string
  reconcilePeriod?: string
  metricsPort?: number
}

const run: Spec<Located & Running> = {
  usage: 'run',
  summary: 'Serve the resources of the namespaces in WATCH_NAMESPACE, or of all, in the foreground',
  flags: [
    WATCHES,
    KUBECONFIG,
    flag('--reconcile-period <duration>', 'How often to reconcile a resource that has not changed (default: 10h)'),
    flag('--lease <namespace/name>', 'Act only while holding this Lease, so that several can run'),
    flag('--metrics-port <port>', "Serve the roles' metrics to other hosts", { whole: true }),
    flag('--role-binding <name>', 'The one that `deploy` made in each watched namespace', { hidden: true }),
    flag('--package <file>', 'A tar.gz that holds the watches file and all that it names'),
  ],
  examples: ['operator run', 'operator run --watches blueprints/static-website/blueprint.yaml'],
  async run(given, session) {
    const { parseDuration } = await import('../../provider/runtime/duration.ts')
    const periodMs = parseDuration(given.reconcilePeriod ?? '10h')
    if (!periodMs) throw new CliError('--reconcile-period takes a duration, such as 90s or 1h30m.')
    const [, namespace, name] = /^([^/]+)\/([^/]+)$/.exec(given.lease ?? '') ?? []
    if (given.lease && !name) throw new CliError('--lease takes a namespace and a name, such as operators/websites.')
    const [{ runOperator }, { connect, namespacesIn }, { asService }, { unpack }] = await Promise.all([
      import('../../operator/index.ts'),
      import('../../operator/cluster.ts'),
      import('./service.ts'),
      import('../../packages/index.ts'),
    ])
    const [{ env }, signal] = [process, session.interrupted]
    const settings = {
      env,
      periodMs,
      metricsPort: given.metricsPort,
      bindingName: given.roleBinding,
      namespaces: namespacesIn(env.WATCH_NAMESPACE),
    }
    await asService((log, atEnd) =>
      withFolder(async (folder) => {
        const packed = given.package && join(await unpack(given.package, folder), given.watches ?? 'watches.yaml')
        const project = await projectAt(packed ?? given.watches, session)
        const manager = await managerFor(project, session)
        const transport = await connect(given.kubeconfig, env)
        atEnd(() => transport.close())
        await runOperator(
          { ...settings, log, project, manager, transport, lease: name ? { namespace, name } : undefined },
          signal,
        )
      }),
    )
  },
}

const crd: Spec<{ file?: string; watches?: string }> = {
  usage: 'crd [file]',
  summary: 'Print the CustomResourceDefinition of a blueprint, or those of a watches file',
  flags: [{ ...WATCHES, hidden: true }],
  examples: ['operator crd blueprints/static-website/blueprint.yaml | kubectl apply -f -'],
  async run(given, session) {
    const project = await projectAt(given.file ?? given.watches, session)
    const items = await (await import('../../operator/project/config.ts')).crdsOf(project)
    if (items.length === 0)
      throw new CliError(
        `A role's definition belongs in ${join(project.folder, 'config/crd/bases')}, and none is there.`,
      )
    session.out.result(items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items }, await yamlOf(items))
  },
}

const deploy: Spec<Placed & { image: string; envSecret?: string; dryRun?: boolean }> = {
  usage: 'deploy',
  summary: 'Install the kinds, the rights and the operator, for the namespaces in WATCH_NAMESPACE or for all',
  flags: [
    flag('--image <image>', "An image of Slipway, with Ansible for roles. With no tag, it gets this release's", {
      required: true,
    }),
    ...PLACE_FLAGS,
    flag('--env-secret <name>', "A Secret in the operator's namespace whose keys become its environment"),
    flag('--dry-run', 'Print the manifests, and change nothing'),
  ],
  examples: ['operator deploy --image registry.example.com/slipway'],
  async run(given, session) {
    const { envSecret } = given
    // With no tag of its own, the operator is the release that deploys it.
    const image = /[:@][^/]*$/.test(given.image) ? given.image : `${given.image}:${VERSION}`
    if (!/(@sha256:[\da-f]{64}|:(?!latest$)[\w.-]+)$/.test(image))
      throw new CliError(`${image} could be another image tomorrow. Give it a version's tag, or a digest.`)
    const project = await projectAt(given.watches, session)
    const why = whyManager(project.watches)
    if (why && !envSecret)
      throw new CliError(`${why} Put SLIPWAY_URL and SLIPWAY_TOKEN in a Secret, and name it with --env-secret.`)
    if (project.variables.length > 0 && !envSecret)
      session.out.notice(
        `warning: The pod gets ${project.variables.join(', ')} only from its image, or by --env-secret.`,
      )
    const { installationOf, deploy, namespaceOf, manifestsOf } = await import('../../operator/install/index.ts')
    await withSite(given, project, session, async (site) => {
      const { installation, crds } = await installationOf(project, site, { image, envSecret, env: process.env })
      const items = [namespaceOf(site), ...crds, ...manifestsOf(installation)]
      if (given.dryRun) return session.out.result({ apiVersion: 'v1', kind: 'List', items }, await yamlOf(items))
      await deploy(installation, crds, site)
      const { name, namespace, watched } = installation
      const text = `The operator ${name} runs in ${namespace}. \`slipway operator undeploy\` removes it, with its resources.`
      session.out.result({ name, namespace, watched }, runnable(text))
    })
  },
}

const undeploy: Spec<Placed> = {
  usage: 'undeploy',
  summary: 'Delete the resources, with all that they own, and then the operator, its rights and its kinds',
  flags: PLACE_FLAGS,
  examples: ['operator undeploy'],
  async run(given, session) {
    const project = await projectAt(given.watches, session)
    const { undeploy } = await import('../../operator/install/index.ts')
    await withSite(given, project, session, async (site) => {
      await undeploy(project, site)
      session.out.result({ name: site.name, namespace: site.namespace })
    })
  },
}

export const commands: Group = [run, crd, deploy, undeploy]
