import { isDeepStrictEqual } from 'node:util'
import { hash } from 'node:crypto'
import { OPERATED_LABEL } from '../../../plugins/kit/kubernetes/index.ts'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import {
  ApiError,
  type Client,
  type Deployment,
  type Execution,
  type NodeInstance,
  unless,
} from '../../client/index.ts'
import { type Clock, SECOND } from '../../provider/runtime/clock.ts'
import { messageOf, Outdated } from '../../provider/runtime/errors.ts'
import { type Outcome, wait } from '../../provider/runtime/work-queue.ts'
import { type Annotatable, noteOn, type Resource } from '../resource.ts'
import { Schedule } from '../schedule.ts'
import { dropEarlier, type Revision, upload } from './revision.ts'

export type Managed = { manager: Client; revision: Revision }

/** `instances` are there once the deployment is as the resource asks. */
export type Standing =
  { state: 'ready'; instances: NodeInstance[] } | { state: 'pending' | 'failed'; reason: string; instances?: never }

/** Holds a code for just the disks that may go, so that it allows nothing more when it is left in place. */
const DELETE_VOLUMES = 'slipway.io/delete-volumes'
/** On a resource for as long as its deployment may hold anything, so that another manager is not taken for its own. */
const DEPLOYMENT = 'slipway.io/deployment'

const LIFECYCLE = ['install', 'update', 'uninstall']
const ENDED = ['terminated', 'failed', 'cancelled']
const POLL_MS = SECOND / 2
const PAGE = 1000

/** The uid keeps it apart from that of any other resource, in any cluster, at any time. */
export const deploymentIdOf = ({ api, name, uid }: Resource): string =>
  `${api.kind.toLowerCase()}-${name.slice(0, 40)}-${uid}`

const thenForget = `Once it has been uninstalled, remove the annotation ${DEPLOYMENT}.`

/** For a resource whose blueprint needs no manager, though it may have before. */
export function withoutManager(resource: Resource): Standing | undefined {
  const id = deploymentIdOf(resource)
  if (noteOn(resource, DEPLOYMENT) !== id) return undefined
  return { state: 'failed', reason: `Its blueprint no longer uses its deployment ${id}. ${thenForget}` }
}

const running = ({ workflow_id, id }: Execution): Standing => ({
  state: 'pending',
  reason: `The manager is running ${workflow_id}, as execution ${id}.`,
})

/** One resource's deployment. What has been done to it is read from the manager, so a restart forgets nothing. */
export class ManagedDeployment {
  readonly #managed: Managed
  readonly #options: { clock: Clock; periodMs: number; appliesObjects: boolean }
  readonly #schedule: Schedule
  #standing: Standing | undefined
  /** The failed execution that has been reported, so that the next step is to try again. */
  #reported: string | undefined

  constructor(managed: Managed, options: { clock: Clock; periodMs: number; appliesObjects: boolean }) {
    this.#managed = managed
    this.#options = options
    this.#schedule = new Schedule(options.clock)
  }

  get next(): Outcome {
    return this.#standing?.state === 'pending' ? wait(POLL_MS) : this.#schedule.next
  }

  /** Takes the next step towards the resource's spec, whose `inputs` are given with their defaults. It never waits. */
  converge(subject: Annotatable, inputs: JsonObject): Promise<Standing> {
    return this.#step(subject.resource, () => this.#converge(subject, inputs))
  }

  /** `ready` once nothing is left. */
  remove(subject: Annotatable): Promise<Standing> {
    return this.#step(subject.resource, () => this.#remove(subject))
  }

  async #step(resource: Resource, step: () => Promise<Standing>): Promise<Standing> {
    const revision = [resource.revision, noteOn(resource, DELETE_VOLUMES), noteOn(resource, DEPLOYMENT)].join(' ')
    if (this.#standing && this.#standing.state !== 'pending' && !this.#schedule.isDue(revision)) return this.#standing
    this.#standing = await step().catch((error: unknown): Standing => {
      if (error instanceof Outdated) throw error
      return { state: 'failed', reason: messageOf(error) }
    })
    if (this.#standing.state === 'ready') this.#schedule.succeeded(revision, this.#options.periodMs)
    if (this.#standing.state === 'failed') this.#schedule.failed(revision)
    return this.#standing
  }

  async #converge(subject: Annotatable, inputs: JsonObject): Promise<Standing> {
    const { resource } = subject
    const { manager, revision } = this.#managed
    const deployment = await this.#claim(subject)
    const last = await this.#lastExecution(deployment)
    if (last && !ENDED.includes(last.status)) return running(last)
    const failure = this.#newFailure(last)
    if (failure) return failure
    const isCurrent = deployment.blueprint_id === revision.id && isDeepStrictEqual(deployment.inputs, inputs)
    if (!last && isCurrent) return this.#start(resource, 'install', {})
    if (isCurrent && last && this.#stillHolds(last)) {
      await dropEarlier(revision, manager)
      return { state: 'ready', instances: await this.#instances(deployment) }
    }
    // An update also finishes what has failed, and mends what has drifted.
    await upload(revision, manager)
    const others = deployment.labels.filter(({ key }) => key !== OPERATED_LABEL)
    await manager.deployments.setLabels(deployment.id, [
      ...others.map(({ key, value }) => ({ [key]: value })),
      ...this.#labels(),
    ])
    const parameters = { blueprint_id: revision.id, inputs: resource.object.spec ?? {}, reset_inputs: true }
    return this.#start(resource, 'update', parameters)
  }

  async #remove(subject: Annotatable): Promise<Standing> {
    const { resource } = subject
    const deployment = await this.#find(resource)
    const last = deployment && (await this.#lastExecution(deployment))
    if (last && !ENDED.includes(last.status)) return running(last)
    const isUninstall = last?.workflow_id === 'uninstall'
    if (last && !(isUninstall && last.status === 'terminated'))
      return (isUninstall ? this.#newFailure(last) : undefined) ?? this.#start(resource, 'uninstall', {})
    if (deployment) {
      await subject.annotate(DEPLOYMENT, null)
      await this.#managed.manager.deployments.delete(deployment.id)
    }
    return { state: 'ready', instances: [] }
  }

  #stillHolds({ status, workflow_id, ended_at }: Execution): boolean {
    const { clock, periodMs } = this.#options
    return status === 'terminated' && workflow_id !== 'uninstall' && clock.now() - Date.parse(ended_at ?? '') < periodMs
  }

  #newFailure(last: Execution | undefined): Standing | undefined {
    if (!last || last.status === 'terminated' || last.id === this.#reported) return undefined
    this.#reported = last.id
    return {
      state: 'failed',
      reason: `The ${last.workflow_id} ${last.id} ${last.status === 'failed' ? `failed: ${last.error}` : 'was cancelled.'}`,
    }
  }

  #labels(): Record<string, string>[] {
    return this.#options.appliesObjects ? [{ [OPERATED_LABEL]: 'objects' }] : []
  }

  async #find(resource: Resource): Promise<Deployment | undefined> {
    const id = deploymentIdOf(resource)
    const deployment = await unless('not_found_error', this.#managed.manager.deployments.get(id))
    if (deployment || noteOn(resource, DEPLOYMENT) !== id) return deployment
    throw new Error(`Its deployment ${id} is not on this manager, or is in another tenant. ${thenForget}`)
  }

  async #claim(subject: Annotatable): Promise<Deployment> {
    const { resource } = subject
    const noted = noteOn(resource, DEPLOYMENT)
    // It cannot take that one over, or whoever may write a resource could have any deployment.
    if (noted && noted !== deploymentIdOf(resource))
      throw new Error(
        `It is a copy of the resource of deployment ${noted}. For one of its own, remove the annotation ${DEPLOYMENT}.`,
      )
    const deployment = (await this.#find(resource)) ?? (await this.#create(resource))
    if (!noted) await subject.annotate(DEPLOYMENT, deployment.id)
    return deployment
  }

  async #create(resource: Resource): Promise<Deployment> {
    const { manager, revision } = this.#managed
    await upload(revision, manager)
    return manager.deployments.create(deploymentIdOf(resource), {
      blueprint_id: revision.id,
      display_name: resource.name,
      inputs: resource.object.spec ?? {},
      labels: this.#labels(),
    })
  }

  async #start(resource: Resource, workflow_id: string, given: JsonObject): Promise<Standing> {
    const deployment_id = deploymentIdOf(resource)
    const start = async (parameters: JsonObject): Promise<Standing> =>
      running(await this.#managed.manager.executions.start({ deployment_id, workflow_id, parameters }))
    return start(given).catch((error: unknown) => {
      const disks = error instanceof ApiError && error.details.disks
      if (!Array.isArray(disks)) throw error
      const names = (disks as string[]).toSorted().join(', ')
      const consent = hash('sha256', names).slice(0, 8)
      if (noteOn(resource, DELETE_VOLUMES) === consent) return start({ ...given, delete_volumes: true })
      throw new Error(
        `This deletes these disks, and all that they hold: ${names}. To allow it, annotate the resource with ${DELETE_VOLUMES}=${consent}`,
      )
    })
  }

  async #lastExecution({ id }: Deployment): Promise<Execution | undefined> {
    const query = { deployment_id: id, workflow_id: LIFECYCLE, _sort: '-created_at' }
    return (await this.#managed.manager.executions.list(query)).items.find(({ is_dry_run }) => !is_dry_run)
  }

  async #instances({ id }: Deployment): Promise<NodeInstance[]> {
    const instances: NodeInstance[] = []
    for (;;) {
      const query = { deployment_id: id, _size: PAGE, _offset: instances.length }
      const { items } = await this.#managed.manager.nodeInstances.list(query)
      instances.push(...items)
      if (items.length < PAGE) return instances
    }
  }
}
