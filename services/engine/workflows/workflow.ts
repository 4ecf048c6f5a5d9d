import type { z } from 'zod'
import type { JsonObject, LogLevel } from '../../../plugins/sdk/index.ts'
import type { Plan } from '../../dsl/index.ts'
import type { ResourceRecord } from '../../store/index.ts'
import type { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { Refusal } from '../refusal.ts'
import type { Task } from './graph.ts'
import { onlyGiven } from './parameters.ts'

/** A deployment as a workflow finds it. */
export interface Situation {
  readonly engine: Engine
  readonly deployment: Deployment
  liveResources(): Promise<ResourceRecord[]>
}

export type Outcome = {
  /** Each task that failed for good, ignored failures included. */
  failures: { task: Task; message: string }[]
  /** The instances with a check that found drift. */
  drifted: string[]
}

export type Reshape = {
  plan: Plan
  /** The uid of the blueprint that the plan is from, if that changes. */
  blueprint?: string | undefined
  /** Instances that still have to be updated in place. */
  outdated?: string[]
  /** The entries of the lock that move with it. */
  lock?: JsonObject | undefined
}

/**
 * A workflow's run. Each call is a stage, stored under its name before it takes effect. After a crash the workflow's
 * function starts again from the top, and the stages that it finished give their stored results. So it must decide
 * only inside the callbacks.
 */
export interface Run extends Situation {
  /** Nothing is to be stored, and no operation is really run. */
  readonly isDry: boolean
  decide<Decision>(name: string, decide: () => Promise<Decision> | Decision): Promise<Decision>
  /** Runs a graph as far as it goes. Cancelling ends the workflow here. */
  perform(name: string, build: () => Promise<Task[]> | Task[]): Promise<Outcome>
  /** Gives the deployment another plan, and adds and drops the records of instances to match. */
  reshape(name: string, reshape: Reshape): Promise<void>
  /** Adds an event. It is no stage, so a run that is resumed may add it again. */
  log(level: LogLevel, message: string): void
}

export interface WorkflowDefinition<Parameters> {
  parameters: z.ZodType<Parameters> & { shape: object }
  /** Refuses, before an execution exists, what is sure to fail or to do harm. */
  preflight?(situation: Situation, parameters: Parameters): Promise<unknown>
  run(run: Run, parameters: Parameters): Promise<void>
}

export interface Workflow {
  readonly parameterNames: string[]
  preflight(situation: Situation, parameters: JsonObject): Promise<void>
  run(run: Run, parameters: JsonObject): Promise<void>
}

export function defineWorkflow<Parameters>(definition: WorkflowDefinition<Parameters>): Workflow {
  const parse = (given: JsonObject): Parameters => {
    const parsed = definition.parameters.safeParse(onlyGiven(given))
    if (parsed.success) return parsed.data
    const faults = parsed.error.issues.map(({ path, message }) => `Parameter ${path.join('.')}: ${message}.`)
    throw new Refusal('illegal_execution_parameters_error', faults.join('\n'))
  }
  return {
    parameterNames: Object.keys(definition.parameters.shape),
    async preflight(situation, given) {
      const parameters = parse(given)
      await definition.preflight?.(situation, parameters)
    },
    run: (run, given) => definition.run(run, parse(given)),
  }
}

/** Ends an execution as failed, with this message as its error. */
export class WorkflowFailure extends Error {}

const MOST_FAILURES_TOLD = 5

/** The message of an outcome's failures, other than those that were to be ignored. */
export function failureMessage({ failures }: Outcome): string | undefined {
  const messages = failures.filter(({ task }) => !task.ignoreFailure).map(({ message }) => message)
  if (messages.length === 0) return undefined
  const more = messages.length - MOST_FAILURES_TOLD
  return [...messages.slice(0, MOST_FAILURES_TOLD), ...(more > 0 ? [`And ${more} more.`] : [])].join('\n')
}

export function mustSucceed(outcome: Outcome): void {
  const message = failureMessage(outcome)
  if (message !== undefined) throw new WorkflowFailure(message)
}
