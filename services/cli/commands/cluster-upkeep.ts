import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Execution, Upgrade } from '../../client/index.ts'
import { FOLLOW_FLAGS, type Following, followToSuccess } from '../follow.ts'
import type { Session } from '../session.ts'
import { CliError, flag, type Spec } from '../spec.ts'
import { canAsk, confirm } from '../terminal/ask.ts'
import { printChanges, printMoves } from '../terminal/changes.ts'
import { table } from '../terminal/output.ts'
import { INPUTS_FLAG, readValues } from '../values.ts'
import { resumeWorkflow } from '../workflow.ts'

type OfCluster = Following & { deployment: string }

const UPGRADE = 'upgrade_cluster'

async function run(
  session: Session,
  given: OfCluster,
  workflow_id: string,
  parameters: JsonObject,
): Promise<Execution> {
  const { executions } = await session.client()
  const { id } = await executions.start({ deployment_id: given.deployment, workflow_id, parameters })
  return followToSuccess(session, id, given)
}

function stepsOf({ from, to, is_attached, control_plane, workers }: Upgrade, atOnce: number): string[] {
  const steps = [
    !is_attached && 'Take an etcd snapshot',
    !is_attached && `Bring the control plane ${from === to ? 'up to date' : `from ${from} to ${to}`}, in place`,
    control_plane.length > 0 && `Replace its machines, one by one: ${control_plane.join(', ')}`,
    workers.length > 0 &&
      `Replace the workers, ${atOnce} at a time, each new one Ready before its old one drains: ${workers.join(', ')}`,
  ]
  return steps.filter(Boolean).map((step, at) => `${at + 1}. ${step}`)
}

async function steer(given: OfCluster & { pause?: boolean }, session: Session): Promise<void> {
  const { deployment, pause } = given
  const { executions } = await session.client()
  const [last] = (
    await executions.list({ deployment_id: deployment, workflow_id: UPGRADE, _sort: '-created_at', _size: 1 })
  ).items
  if (!last || last.status === 'terminated') throw new CliError(`${deployment} has no upgrade under way.`)
  if (pause) {
    const resume = session.command('clusters', 'upgrade', deployment, '--resume')
    return session.out.result(
      await executions.act(last.id, 'cancel'),
      `The upgrade pauses once the machines that are under way have been replaced. To go on: ${resume}`,
    )
  }
  const { firstEvent } = await resumeWorkflow(session, last.id, 'resume')
  session.out.result(await followToSuccess(session, last.id, { ...given, firstEvent }), `Upgraded ${deployment}.`)
}

type Upgrading = OfCluster & {
  kubernetesVersion?: string
  blueprintId?: string
  inputs: string[]
  atOnce?: number
  replaceControlPlane?: boolean
} & Partial<Record<'preview' | 'yes' | 'pause' | 'resume', boolean>>

export const upgrade: Spec<Upgrading> = {
  usage: 'upgrade <deployment>',
  summary: "Move to another Kubernetes version, and to today's machine image and agent",
  flags: [
    flag('--kubernetes-version <version>', 'Such as 1.34.3. Left out, it stays'),
    INPUTS_FLAG,
    flag('-b, --blueprint-id <id>', 'The uploaded blueprint to move to'),
    flag('--at-once <workers>', 'How many to replace together, after the first (default: 1)', { whole: true }),
    flag('--replace-control-plane', 'Also give a control plane of three machines the new image'),
    flag('--preview', 'Show what it would do, and do nothing'),
    flag('-y, --yes', 'Do not ask at a terminal'),
    flag('--pause', 'Pause the upgrade that is under way'),
    flag('--resume', 'Go on with one that was paused, or has stopped'),
    ...FOLLOW_FLAGS,
  ],
  examples: [
    'clusters upgrade kube --kubernetes-version 1.34.3 --preview',
    'clusters upgrade kube -i image=debian-13 --at-once 3',
    'clusters upgrade kube --pause',
  ],
  async run(given, session) {
    if (given.pause || given.resume) return steer(given, session)
    const { deployment, atOnce = 1 } = given
    const { out } = session
    const wish = {
      kubernetes_version: given.kubernetesVersion ?? null,
      blueprint_id: given.blueprintId ?? null,
      inputs: await readValues(given.inputs),
      at_once: atOnce,
      replace_control_plane: given.replaceControlPlane ?? false,
    }
    const planned = await (await session.client()).clusters.planUpgrade(deployment, wish)
    for (const warning of planned.warnings) out.notice(warning)
    if ([planned.moves, planned.changes, planned.workers, planned.control_plane].every(({ length }) => length === 0)) {
      return out.result(planned, `${deployment} is up to date.`)
    }
    printMoves(out, planned.moves)
    printChanges(
      out,
      planned.changes.filter(({ properties, action }) => properties.length > 0 || action !== 'update'),
    )
    for (const step of stepsOf(planned, atOnce)) out.say(step)
    if (given.preview) return out.result(planned)
    if (!given.yes && canAsk() && !(await confirm('Upgrade?'))) throw new CliError('Nothing was changed.')
    out.result({ ...planned, execution: await run(session, given, UPGRADE, wish) }, `Upgraded ${deployment}.`)
  },
}

export const snapshot: Spec<OfCluster & { list?: boolean }> = {
  usage: 'snapshot <deployment>',
  summary: "Copy a cluster's etcd to the manager's store now, or list the copies",
  flags: [flag('--list', 'Take none'), ...FOLLOW_FLAGS],
  examples: ['clusters snapshot kube', 'clusters snapshot kube --list'],
  async run(given, session) {
    if (!given.list) await run(session, given, 'snapshot_cluster', {})
    const all = await (await session.client()).clusters.snapshots(given.deployment)
    const text = table(all, ['id', 'taken_at', 'reason', 'kubernetes_version', 'size'])
    session.out.result(all, all.length > 0 ? text : `${given.deployment} has no etcd snapshot yet.`)
  },
}

export const restore: Spec<OfCluster & { snapshot?: string; rollBack?: boolean }> = {
  usage: 'restore <deployment>',
  summary: 'Rebuild a lost control plane from an etcd snapshot',
  flags: [
    flag('--snapshot <id>', 'The one to use (default: the newest)'),
    flag('--roll-back', 'Although a machine still holds the control plane'),
    ...FOLLOW_FLAGS,
  ],
  examples: ['clusters restore kube', 'clusters restore kube --snapshot ID --roll-back'],
  async run(given, session) {
    const parameters = { snapshot: given.snapshot ?? null, roll_back: given.rollBack ?? false }
    session.out.result(
      await run(session, given, 'restore_cluster', parameters),
      `Restored the control plane of ${given.deployment}.`,
    )
  },
}
