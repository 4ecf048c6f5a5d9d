import { deployments, type ExecutionRecord, events, executions, stages } from '../../store/index.ts'
import { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { type Ending, end, endingEvent, wakeExecution } from '../executions.ts'
import type { Lease } from '../leases.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { isElsewhere } from '../standing.ts'
import { WORKFLOWS } from '../workflows/index.ts'
import { WorkflowFailure } from '../workflows/workflow.ts'
import { Control, type Leaving } from './control.ts'
import { Journal } from './journal.ts'
import { Halted, WorkflowRun } from './workflow-run.ts'

/**
 * A worker's job for an execution: run it from wherever it stands, unless someone else does. An unforeseen error, such
 * as a store that is away, is thrown, and the execution is taken up again; on the last chance it fails the execution.
 */
export async function attendExecution(
  engine: Engine,
  id: string,
  leaving: Leaving,
  isLastChance: boolean,
): Promise<void> {
  const lease = await engine.leases.acquire(id)
  if (!lease) return
  const control = new Control(leaving, lease.lost)
  try {
    const { sql } = engine.store
    const execution = await executions.find(sql, id)
    if (!execution || !executions.isOneOf(executions.ACTIVE, execution.status)) return
    const record = await deployments.findByUid(sql, execution.deployment)
    if (!record || isElsewhere(engine, record)) return
    control.obey(execution.status)
    void control.watch(engine, id)
    await conduct(engine, {
      execution,
      deployment: await Deployment.load(sql, record),
      lease,
      control,
      leaving,
      isLastChance,
    })
  } finally {
    control.close()
    await lease.release()
  }
}

export class Unforeseen extends Error {}

type Job = {
  execution: ExecutionRecord
  deployment: Deployment
  lease: Lease
  control: Control
  leaving: Leaving
  isLastChance: boolean
}

async function conduct(engine: Engine, job: Job): Promise<void> {
  const { execution, deployment, lease, control, leaving } = job
  const { store, clock, queue, metrics } = engine
  const { id, workflow: name } = execution
  const stored = await stages.ofExecution(store.sql, id)
  const journal = new Journal(engine, execution, lease, {
    eventCount: await events.count(store.sql, id),
    giveUp: leaving.abort,
  })

  const isFirstRun = execution.startedAt === null
  const startedAt = execution.startedAt ?? clock.now()
  journal.event({
    type: 'workflow_started',
    message: `${isFirstRun ? 'Starting' : 'Resuming'} '${name}' workflow execution`,
  })
  await journal.commit((tx) => executions.markStarted(tx, id, startedAt))

  const { halt, abort, cancelled } = control
  const acknowledge = (): void =>
    journal.event({ type: 'log', level: 'warning', message: 'Cancelling: no further task will start' })
  cancelled.addEventListener('abort', acknowledge)
  const run = new WorkflowRun({ engine, execution, journal, write: lease.write, halt, abort }, deployment, stored)
  const outcome = async (): Promise<Ending | undefined> => {
    try {
      const workflow = WORKFLOWS.get(execution.definition)
      if (!workflow) throw new WorkflowFailure(`This release of Slipway has no workflow '${execution.definition}'.`)
      await workflow.run(run, execution.parameters)
      return { status: 'terminated' }
    } catch (error) {
      if (cancelled.aborted) return { status: 'cancelled' }
      if (error instanceof Halted || halt.aborted) return undefined
      if (!(error instanceof WorkflowFailure || error instanceof Refusal || job.isLastChance))
        throw new Unforeseen(messageOf(error), { cause: error })
      return { status: 'failed', error: messageOf(error) }
    }
  }
  const ending = await control.endingOf(outcome())
  cancelled.removeEventListener('abort', acknowledge)
  if (!ending) {
    await journal.flush()
    return journal.log.info('Left for the next worker')
  }

  journal.event(endingEvent(name, ending))
  let successor: string | undefined
  await journal.commit(async (tx) => {
    successor = await end(tx, execution, ending, clock.now())
  })
  metrics.endedExecutions.inc({ status: ending.status })
  const workflow = WORKFLOWS.has(execution.definition) ? execution.definition : 'unknown'
  metrics.executionSeconds.observe({ workflow }, (clock.now() - startedAt) / 1000)
  queue.publish(`events:${id}`)
  if (successor) wakeExecution(engine, successor)
}
