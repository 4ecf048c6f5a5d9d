import type { Resource } from '../../../plugins/sdk/index.ts'
import { unless } from '../../client/index.ts'
import { FOLLOW_FLAGS, type Following, followToSuccess } from '../follow.ts'
import { writeForUser } from '../private-file.ts'
import { CliError, flag, type Group, type Spec } from '../spec.ts'
import { describeCluster } from '../terminal/cluster.ts'
import { requireFile, uploading } from '../upload.ts'
import { restore, snapshot, upgrade } from './cluster-upkeep.ts'

const kubeconfig: Spec<{ deployment: string; output?: string; expiry?: string }> = {
  usage: 'kubeconfig <deployment>',
  summary: 'Issue a kubeconfig that expires, for your own user and role',
  flags: [
    flag('-o, --output <file>', 'Write it to a file that only you can read'),
    flag('-e, --expiry <time>', 'When it expires: +10m or later (default: +24h)'),
  ],
  examples: ['clusters kubeconfig kube -o kube.kubeconfig', 'clusters kubeconfig kube -e +1h > ci.kubeconfig'],
  async run({ deployment, output, expiry }, session) {
    const issued = await (await session.client()).clusters.kubeconfig(deployment, expiry)
    const { kubeconfig: text, ...terms } = issued
    if (!output) return session.out.result(issued, text.trimEnd())
    await writeForUser(output, text)
    session.out.result(
      { ...terms, file: output },
      `Wrote ${output}. It has the role ${terms.role}, until ${terms.expires_at}.`,
    )
  },
}

const status: Spec<{ deployment: string }> = {
  usage: 'status <deployment>',
  summary: "Show a cluster's pools, machines, cost, pending pods and recent decisions",
  examples: ['clusters status kube'],
  async run({ deployment }, session) {
    const { clusters } = await session.client()
    const cluster = await clusters.status(deployment)
    // An earlier manager has no such route.
    const mixed = (!cluster.trouble && (await unless('not_found_error', clusters.mixedImages(deployment)))) || []
    session.out.result({ ...cluster, mixed_images: mixed }, describeCluster(cluster, mixed))
    if (cluster.trouble) throw new CliError(cluster.trouble)
  },
}

const scale: Spec<{ deployment: string; pool?: string; min?: number; max?: number }> = {
  usage: 'scale <deployment> [pool]',
  summary: "Change a pool's bounds. They stand until the blueprint's own change",
  flags: [
    flag('--min <machines>', 'The fewest machines', { whole: true }),
    flag('--max <machines>', 'The most machines', { whole: true }),
  ],
  examples: ['clusters scale kube --max 20', 'clusters scale kube workers --min 3 --max 3'],
  async run({ deployment, pool, min, max }, session) {
    if ((min ?? max) === undefined) throw new CliError('Give --min, --max or both.')
    const { clusters } = await session.client()
    const names = pool ? [pool] : (await clusters.status(deployment)).pools.map(({ name }) => name)
    const [name] = names
    if (name === undefined) throw new CliError(`${deployment} has no pool. Add one to its blueprint.`)
    if (names.length > 1) throw new CliError(`Name the pool to scale: ${names.join(', ')}.`)
    const { spec } = (await clusters.scale(deployment, name, { min, max })) as Resource<'pool'>
    session.out.result(
      { deployment_id: deployment, pool: name, min: spec.min, max: spec.max },
      `The pool ${name} now keeps ${spec.min} to ${spec.max} machines. Follow it with: slipway clusters status ${deployment}`,
    )
  },
}

const loadImage: Spec<Following & { deployment: string; file: string }> = {
  usage: 'load-image <deployment> <file>',
  summary: 'Give container images, as `docker save` writes them, to present and future nodes',
  flags: FOLLOW_FLAGS,
  examples: ['clusters load-image kube app.tar'],
  async run(given, session) {
    const { deployment, file } = given
    await requireFile(file)
    const { clusters, executions } = await session.client()
    await clusters.status(deployment)
    const digest = await uploading(session, file, (upload) => clusters.putBlob(deployment, upload, session.interrupted))
    const parameters = {
      operation: 'slipway.interfaces.cluster.load_image',
      operation_kwargs: { digest },
      allow_kwargs_override: true,
    }
    const { id } = await executions.start({
      deployment_id: deployment,
      workflow_id: 'execute_operation',
      parameters,
      queue: true,
    })
    session.out.result(
      { digest, execution: await followToSuccess(session, id, given) },
      `Loaded ${file} into ${deployment}.`,
    )
  },
}

const releaseAddress: Spec<{ deployment: string; address: string }> = {
  usage: 'release-address <deployment> <address>',
  summary: 'Give back a reserved address that no Service uses, named as NAMESPACE/NAME or by its number',
  examples: ['clusters release-address kube default/shop', 'clusters release-address kube 203.0.113.7'],
  async run({ deployment, address }, session) {
    const { resources } = await session.client()
    const reserved = (await resources.list(deployment)).filter((resource) => resource.kind === 'address')
    const nameOf = ({ subject }: Resource): string => `${subject?.namespace}/${subject?.name}`
    const found = reserved.find((one) => [nameOf(one), one.state?.address].includes(address.toLowerCase()))
    if (!found) {
      const known = reserved.length > 0 ? `It has: ${reserved.map(nameOf).join(', ')}.` : 'It has none.'
      throw new CliError(`${deployment} has no reserved address ${address}. ${known}`)
    }
    session.out.result(
      await resources.release(deployment, found.key),
      `The address ${nameOf(found)} is being released.`,
    )
  },
}

export const commands: Group = [kubeconfig, status, scale, upgrade, snapshot, restore, loadImage, releaseAddress]
