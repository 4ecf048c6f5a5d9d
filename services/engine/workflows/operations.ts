import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import type { Deployment, LiveInstance } from '../deployment.ts'
import { Refusal } from '../refusal.ts'
import { graphOf, LIFECYCLE, type Order, type Step, type Task } from './graph.ts'
import { Steps } from './lifecycle.ts'
import { filters, flag, mapping, text } from './parameters.ts'
import { type Filters, type Selection, select } from './selection.ts'
import { defineWorkflow, mustSucceed, type Workflow } from './workflow.ts'

// The workflows that run one operation on each instance, and change no instance's state.

type Scope = Filters & { run_by_dependency_order: boolean }

const scope = (ordered: boolean): typeof filters & { run_by_dependency_order: z.ZodType<boolean> } => ({
  ...filters,
  run_by_dependency_order: flag(ordered),
})

type StepsOf = (steps: Steps, instance: LiveInstance) => Step[]

export function forEach(deployment: Deployment, selection: Selection, order: Order, stepsOf: StepsOf): Task[] {
  return graphOf(deployment, order, (instance) =>
    selection.has(instance.id) ? stepsOf(new Steps(deployment, instance), instance) : [],
  )
}

function inScope(deployment: Deployment, parameters: Scope, order: Order, stepsOf: StepsOf): Task[] {
  return forEach(
    deployment,
    select(deployment, parameters),
    parameters.run_by_dependency_order ? order : 'none',
    stepsOf,
  )
}

export const checkStatusSteps: StepsOf = (steps) =>
  steps.operation('validation.check_status', { verdict: 'status', retries: 0 })

export const checkDriftSteps: StepsOf = (steps) => {
  const options: Step = { verdict: 'configuration_drift', retries: 0 }
  return [...steps.operation('check_drift', options), ...steps.relationships('check_drift', undefined, options)]
}

const checking = (name: string, ordered: boolean, stepsOf: StepsOf): Workflow =>
  defineWorkflow({
    parameters: z.object(scope(ordered)),
    preflight: async ({ deployment }, parameters) => select(deployment, parameters),
    async run(run, parameters) {
      mustSucceed(await run.perform(name, () => inScope(run.deployment, parameters, 'targets-first', stepsOf)))
    },
  })

export const checkStatus = checking('check_status', false, checkStatusSteps)
export const checkDrift = checking('check_drift', true, checkDriftSteps)

/** Things stop in the reverse of the order that they start in. */
function lifecycleGraph(deployment: Deployment, parameters: Scope, name: string, inputs: JsonObject): Task[] {
  const order = name === 'stop' ? 'sources-first' : 'targets-first'
  return inScope(deployment, parameters, order, (steps) => steps.mapped({ operation: `${LIFECYCLE}.${name}`, inputs }))
}

const lifecycle = (name: string): Workflow =>
  defineWorkflow({
    parameters: z.object({ ...scope(true), operation_parms: mapping }),
    preflight: async ({ deployment }, parameters) => select(deployment, parameters),
    async run(run, parameters) {
      mustSucceed(
        await run.perform(name, () => lifecycleGraph(run.deployment, parameters, name, parameters.operation_parms)),
      )
    },
  })

export const start = lifecycle('start')
export const stop = lifecycle('stop')
export const pull = lifecycle('pull')

export const restart = defineWorkflow({
  parameters: z.object({ ...scope(true), stop_parms: mapping, start_parms: mapping }),
  preflight: async ({ deployment }, parameters) => select(deployment, parameters),
  async run(run, parameters) {
    mustSucceed(
      await run.perform('stop', () => lifecycleGraph(run.deployment, parameters, 'stop', parameters.stop_parms)),
    )
    mustSucceed(
      await run.perform('start', () => lifecycleGraph(run.deployment, parameters, 'start', parameters.start_parms)),
    )
  },
})

const execution = z.object({
  ...scope(false),
  operation: text,
  operation_kwargs: mapping,
  allow_kwargs_override: flag(false),
})

function executionGraph(deployment: Deployment, parameters: z.infer<typeof execution>): Task[] {
  const { operation: name, operation_kwargs: inputs } = parameters
  return inScope(deployment, parameters, 'targets-first', (_steps, instance) => {
    const { operations } = deployment.nodeOf(instance)
    // A short name will do where only one interface has it.
    const matches = Object.keys(operations).filter((full) => full.endsWith(`.${name}`))
    const operation = Object.hasOwn(operations, name) ? name : matches.length === 1 ? matches[0] : undefined
    if (operation === undefined) return []
    const overridden = Object.keys(inputs).filter((input) => Object.hasOwn(operations[operation]?.inputs ?? {}, input))
    if (overridden.length === 0 || parameters.allow_kwargs_override) return [{ operation, inputs }]
    throw new Refusal(
      'illegal_execution_parameters_error',
      `${operation} of ${instance.nodeId} has its own ${overridden.join(', ')}. To override it, pass allow_kwargs_override=true.`,
    )
  })
}

export const executeOperation = defineWorkflow({
  parameters: execution,
  preflight: async ({ deployment }, parameters) => executionGraph(deployment, parameters),
  async run(run, parameters) {
    mustSucceed(await run.perform('execute_operation', () => executionGraph(run.deployment, parameters)))
  },
})
