import type { InstanceRelationship } from '../../dsl/index.ts'
import type { InstanceState } from '../../store/index.ts'
import type { Deployment, LiveInstance } from '../deployment.ts'
import { LIFECYCLE, operationOf, type Step } from './graph.ts'

const RELATIONSHIP = 'cloudify.interfaces.relationship_lifecycle'

const FULL_NAMES = new Map<string, string>()

/**
 * From a bare name of the lifecycle interface, or `interface.operation` of Cloudify's own. Remembered, since each new
 * string would be hashed again for every instance.
 */
function fullName(name: string): string {
  const full = FULL_NAMES.get(name) ?? (name.includes('.') ? `cloudify.interfaces.${name}` : `${LIFECYCLE}.${name}`)
  FULL_NAMES.set(name, full)
  return full
}

/** Writes one instance's steps. An operation that its blueprint does not map is left out, with its states. */
export class Steps {
  readonly #deployment: Deployment
  readonly #instance: LiveInstance

  constructor(deployment: Deployment, instance: LiveInstance) {
    this.#deployment = deployment
    this.#instance = instance
  }

  operation(name: string, options: Step = {}): Step[] {
    return this.mapped({ operation: fullName(name), ...options })
  }

  operations(names: string[], options: Step = {}): Step[] {
    return names.flatMap((name) => this.operation(name, options))
  }

  /** Both ends of each relationship. Links are unmade in the reverse of the order that made them. */
  relationships(name: string, links = this.#instance.placement.relationships, options: Step = {}): Step[] {
    const operation = `${RELATIONSHIP}.${name}`
    const bothEnds = (link: InstanceRelationship): Step[] =>
      (['source', 'target'] as const).flatMap((side) => this.mapped({ operation, link: { side, ...link }, ...options }))
    return (name === 'unlink' ? links.toReversed() : links).flatMap(bothEnds)
  }

  mapped(step: Step): Step[] {
    return operationOf(this.#deployment, this.#instance, step) ? [step] : []
  }
}

const unless = (skip: boolean, steps: () => Step[]): Step[] => (skip ? [] : steps())

function enclosed(steps: Step[], states: { during?: InstanceState | undefined; after: InstanceState }): Step[] {
  const [first] = steps
  if (first && states.during) first.during ??= states.during
  const last = steps.pop() ?? {}
  return [...steps, { ...last, after: states.after }]
}

const INSTALL_STATES: InstanceState[] = ['creating', 'created', 'configuring', 'configured', 'starting', 'started']

/** What is left to do of an instance's install, from the state that it is in. */
export function installSteps(deployment: Deployment, instance: LiveInstance): Step[] {
  if (instance.state === 'started') return []
  const steps = new Steps(deployment, instance)
  const reached = (state: InstanceState): boolean =>
    INSTALL_STATES.indexOf(instance.state) >= INSTALL_STATES.indexOf(state)
  return enclosed(
    [
      ...unless(reached('creating'), () => steps.operations(['validation.create', 'precreate'])),
      ...unless(reached('created'), () => steps.operation('create', { during: 'creating', after: 'created' })),
      ...unless(reached('configured'), () => [
        ...steps.relationships('preconfigure'),
        ...steps.operation('configure', { during: 'configuring', after: 'configured' }),
      ]),
      ...steps.relationships('postconfigure'),
      ...steps.operation('start', { during: 'starting' }),
      ...steps.operation('host.get_state', { untilTrue: true }),
      ...steps.operations(['monitoring_agent.install', 'monitoring_agent.start', 'poststart', 'monitoring.start']),
      ...steps.relationships('establish'),
    ],
    // An instance that got further keeps its state, or a second failure would make it forget what it has.
    { during: reached('creating') ? undefined : 'initializing', after: 'started' },
  )
}

const NEVER_STARTED: InstanceState[] = ['uninitialized', 'configured', 'stopped', 'deleting', 'deleted']

function stopping(steps: Steps): Step[] {
  return steps.operations([
    'validation.delete',
    'monitoring.stop',
    'prestop',
    'monitoring_agent.stop',
    'monitoring_agent.uninstall',
    'stop',
  ])
}

function deleting(steps: Steps): Step[] {
  return [
    ...steps.relationships('unlink'),
    ...steps.operation('delete', { during: 'deleting' }),
    ...steps.operation('postdelete'),
  ]
}

/** What is left to do of an uninstall from `state`. */
export function uninstallSteps(deployment: Deployment, instance: LiveInstance, state: InstanceState): Step[] {
  if (state === 'deleted') return []
  const steps = new Steps(deployment, instance)
  const stop = unless(NEVER_STARTED.includes(state), () => stopping(steps))
  return enclosed(
    [
      ...unless(stop.length === 0, () => enclosed(stop, { during: 'stopping', after: 'stopped' })),
      ...unless(state === 'uninitialized', () => deleting(steps)),
    ],
    { after: 'deleted' },
  )
}

/** Takes an instance whose install failed back to the last state that it is known to have been in. */
export function rollbackSteps(deployment: Deployment, instance: LiveInstance): Step[] {
  const steps = new Steps(deployment, instance)
  if (instance.state === 'starting') return enclosed(stopping(steps), { after: 'configured' })
  if (instance.state !== 'creating' && instance.state !== 'configuring') return []
  return enclosed(deleting(steps), { after: 'uninitialized' })
}

export function updateSteps(steps: Steps): Step[] {
  return [
    ...steps.operations(['preupdate', 'update', 'postupdate', 'update_config', 'update_apply', 'update_postapply']),
    ...steps.relationships('update'),
    { settlesUpdate: true },
  ]
}

export const ignoringFailure = (steps: Step[]): Step[] => steps.map((step) => ({ ...step, ignoreFailure: true }))
