import { type LogLevel, PluginError, type Tenancy } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, type ExecutionRecord, executions } from '../../store/index.ts'
import { startExecution } from '../executions.ts'
import { followExecution } from '../follow.ts'
import type { Errand } from './errand.ts'

type Run = Parameters<Tenancy['deployments']['run']>[1]

async function follow(
  errand: Errand,
  { id, deploymentId }: ExecutionRecord,
  { seconds, relayLogs }: Run,
): Promise<ExecutionRecord | undefined> {
  const signal = AbortSignal.any([errand.signal, AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), 2 ** 31 - 1))])
  for await (const progress of followExecution(errand.engine, id, 0, signal)) {
    if ('ended' in progress) return progress.ended
    for (const { level, instanceId, message } of relayLogs && 'events' in progress ? progress.events : [])
      errand.log(level as LogLevel, `<${deploymentId}> ${instanceId ? `[${instanceId}] ` : ''}${message}`)
  }
  errand.signal.throwIfAborted()
  return undefined
}

export async function runToEnd(errand: Errand, deployment: DeploymentRecord, run: Run): Promise<void> {
  const { engine, caller, secrecy } = errand
  const { workflow, parameters, seconds } = run
  if (deployment.uid === errand.deployment.uid)
    throw new PluginError('invalid', 'A deployment cannot wait for a workflow of its own.')
  if (secrecy.holdsSecret(parameters))
    throw new PluginError(
      'invalid',
      `The parameters of '${workflow}' hold a secret, and would be stored as they are. Have its blueprint use get_secret.`,
    )
  const running = (await executions.unfinished(engine.store.sql, deployment.uid)).find(
    (one) =>
      one.workflow === workflow &&
      !one.dryRun &&
      Object.entries(parameters).every(
        ([name, value]) => JSON.stringify(one.parameters[name]) === JSON.stringify(value),
      ),
  )
  const execution =
    running ??
    (await startExecution(engine, caller.user, deployment, {
      workflow,
      parameters,
      allowCustomParameters: true,
      queue: true,
    }))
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
