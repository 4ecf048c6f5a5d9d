import { deployments, type ExecutionRecord, executions, type Sql, stages } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { admit, announce, endingEvent, wakeExecution } from './executions.ts'
import { found, Refusal } from './refusal.ts'

export type Action = 'cancel' | 'force-cancel' | 'kill' | 'resume' | 'force-resume'

const CANCELLATIONS = {
  cancel: { from: ['pending', 'started'], to: 'cancelling' },
  'force-cancel': { from: ['pending', 'started', 'cancelling'], to: 'force_cancelling' },
  kill: { from: executions.ACTIVE, to: 'kill_cancelling' },
} as const

/** A stored graph no longer fits a deployment that one of these has worked on. */
const RESHAPING_WORKFLOWS = [
  'install',
  'uninstall',
  'reinstall',
  'rollback',
  'scale',
  'heal',
  'update',
  'upgrade_cluster',
  'restore_cluster',
]

export async function actOnExecution(
  engine: Engine,
  { id, deployment }: ExecutionRecord,
  action: Action,
): Promise<ExecutionRecord> {
  const changed = await engine.store.transaction(async (tx) => {
    await deployments.lock(tx, deployment)
    const execution = found(await executions.find(tx, id), 'Execution', id)
    if (action === 'resume' || action === 'force-resume') await resume(tx, execution, action === 'force-resume')
    else await cancel(tx, execution, action, engine.clock.now())
    return found(await executions.find(tx, id), 'Execution', id)
  })
  engine.queue.publish(`control:${id}`)
  engine.queue.publish(`events:${id}`)
  wakeExecution(engine, id)
  return changed
}

async function cancel(
  tx: Sql,
  execution: ExecutionRecord,
  action: keyof typeof CANCELLATIONS,
  now: number,
): Promise<void> {
  const { id, status, workflow } = execution
  if (status === 'queued') {
    await announce(tx, id, now, endingEvent(workflow, { status: 'cancelled' }))
    return executions.update(tx, id, { status: 'cancelled', endedAt: now })
  }
  const { from, to } = CANCELLATIONS[action]
  if (!executions.isOneOf(from, status))
    throw new Refusal('illegal_action_error', `Cannot ${action} execution ${id}: it is ${status}.`)
  return executions.update(tx, id, { status: to })
}

async function resume(tx: Sql, execution: ExecutionRecord, force: boolean): Promise<void> {
  const { id, status, deployment, createdAt } = execution
  // One that is started resumes by itself if its worker is gone.
  if (status === 'started' && !force) return
  if (status !== 'failed' && status !== 'cancelled')
    throw new Refusal('conflict_error', `Cannot resume execution ${id}: it is ${status}.`)
  await admit(tx, deployment, {})
  const overtaker = await executions.startedAfter(tx, deployment, execution.endedAt ?? createdAt, RESHAPING_WORKFLOWS)
  if (overtaker && overtaker.id !== id && execution.startedAt !== null) {
    const message = `Cannot resume execution ${id}: ${overtaker.workflow} has changed the deployment since. Start ${execution.workflow} afresh.`
    throw new Refusal('conflict_error', message)
  }
  await stages.resetTasks(tx, id, force ? ['failed', 'retrying', 'running'] : ['failed', 'retrying'])
  await executions.update(tx, id, { status: 'pending', error: '', endedAt: null })
}
