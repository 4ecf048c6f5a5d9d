import { hash } from 'node:crypto'
import { type LogLevel, PluginError, type Tenancy } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, type ExecutionRecord, executions } from '../../store/index.ts'
import { alarm } from '../clock.ts'
import { startExecution } from '../executions.ts'
import { followExecution } from '../follow.ts'
import { LinkedController } from '../signals.ts'
import type { Errand } from './errand.ts'

type Run = Parameters<Tenancy['deployments']['run']>[1]

async function follow(
  errand: Errand,
  { id, deploymentId }: ExecutionRecord,
  { seconds, relayLogs }: Run,
): Promise<ExecutionRecord | undefined> {
  const { engine } = errand
  const patience = new LinkedController(errand.signal)
  const clear = alarm(engine.clock, seconds * 1000, () => patience.abort())
  try {
    for await (const progress of followExecution(engine, id, 0, patience.signal)) {
      if ('ended' in progress) return progress.ended
      for (const { level, instanceId, message } of relayLogs && 'events' in progress ? progress.events : [])
        errand.log(level as LogLevel, `<${deploymentId}> ${instanceId ? `[${instanceId}] ` : ''}${message}`)
    }
  } finally {
    clear()
    patience.detach()
  }
  errand.signal.throwIfAborted()
  return undefined
}

/** Its id follows from the task's, so a repeat finds it. Only one that has come to nothing gets a successor. */
async function startOnce(
  errand: Errand,
  deployment: DeploymentRecord,
  { workflow, parameters }: Run,
): Promise<ExecutionRecord> {
  const { engine, caller, taskId } = errand
  for (let failures = 0; ; failures++) {
    const digest = hash('sha256', JSON.stringify([taskId, deployment.uid, workflow, failures]))
    const id = digest.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5')
    const known = await executions.find(engine.store.sql, id)
    if (!known)
      return startExecution(engine, caller.user, deployment, {
        id,
        workflow,
        parameters,
        allowCustomParameters: true,
        queue: true,
      })
    if (known.status !== 'failed' && known.status !== 'cancelled') return known
  }
}

export async function runToEnd(errand: Errand, deployment: DeploymentRecord, run: Run): Promise<void> {
  const { engine, secrecy } = errand
  const { workflow, parameters, seconds } = run
  if (deployment.uid === errand.deployment.uid)
    throw new PluginError('invalid', 'A deployment cannot wait for a workflow of its own.')
  if (secrecy.holdsSecret(parameters))
    throw new PluginError(
      'invalid',
      `The parameters of '${workflow}' hold a secret, and would be stored as they are. Have its blueprint use get_secret.`,
    )
  const execution = await startOnce(errand, deployment, run)
  // Or executions that all wait for others would leave those no turn.
  const ended = await engine.turns.aside(() => follow(errand, execution, run))
  const what = `The '${workflow}' of ${deployment.id}, execution ${execution.id},`
  if (!ended) throw new PluginError('invalid', `${what} has not ended within the timeout of ${seconds} s. It goes on.`)
  if (ended.status !== 'terminated')
    throw new PluginError(
      'invalid',
      `${what} ${ended.status === 'failed' ? `failed: ${ended.error}` : 'was cancelled.'}`,
    )
}
