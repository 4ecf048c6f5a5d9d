import type { Resource } from '../../../plugins/sdk/index.ts'
import type { Cluster } from '../../client/index.ts'
import { FOLLOW_FLAGS, type Following, followToSuccess } from '../follow.ts'
import { writeForUser } from '../private-file.ts'
import { CliError, flag, type Group, type Spec } from '../spec.ts'
import { table } from '../terminal/output.ts'
import { requireFile, uploading } from '../upload.ts'
import { ownerOf } from './resources.ts'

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

function describe(cluster: Cluster): string {
  const { deployment_id, kubernetes_version, endpoint, phase, pools, machines } = cluster
  const balancers = (cluster.load_balancers as Resource<'load_balancer'>[]).map((balancer) => ({
    load_balancer: ownerOf(balancer),
    address: balancer.state?.address,
    phase: balancer.phase,
  }))
  const volumes = (cluster.volumes as Resource<'volume'>[]).map((volume) => ({
    volume: ownerOf(volume),
    size: `${Number((volume.spec.sizeBytes / 2 ** 30).toPrecision(3))} GiB`,
    zone: volume.spec.zone,
    phase: volume.phase,
  }))
  const paragraphs = [
    `${deployment_id}: Kubernetes ${kubernetes_version} at ${endpoint}, ${phase}`,
    pools.length > 0 &&
      table(
        pools.map((pool) => ({ ...pool, pool: pool.name })),
        ['pool', 'cloud', 'machines', 'min', 'max'],
      ),
    table(
      machines.map((machine) => ({ ...machine, machine: machine.name })),
      ['machine', 'pool', 'type', 'zone', 'address', 'phase', 'node'],
    ),
    balancers.length > 0 && table(balancers, ['load_balancer', 'address', 'phase']),
    volumes.length > 0 && table(volumes, ['volume', 'size', 'zone', 'phase']),
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}

const status: Spec<{ deployment: string }> = {
  usage: 'status <deployment>',
  summary: "Show a cluster's pools, machines, load balancers and volumes",
  examples: ['clusters status kube'],
  async run({ deployment }, session) {
    const cluster = await (await session.client()).clusters.status(deployment)
    session.out.result(cluster, describe(cluster))
    if (cluster.trouble) throw new CliError(cluster.trouble)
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

export const commands: Group = [kubeconfig, status, loadImage]
