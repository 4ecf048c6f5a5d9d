import { withDigests } from '../kit/kubernetes/containers/index.ts'
import {
  type AnyObject,
  attributesOf,
  contentDigestOf,
  DELETE_DATA_ANNOTATION,
  isOnNodePort,
  nameOf,
  nodeAddressOf,
  type ObjectApi,
  OWNER_ANNOTATION,
  type Reference,
  readinessOf,
  referenceTo,
} from '../kit/kubernetes/index.ts'
import { forgetAttributes } from '../kit/operations.ts'
import { poll } from '../kit/poll.ts'
import { type OperationContext, PluginError } from '../sdk/index.ts'
import { asLocked, lockImages } from './images.ts'

/** A node instance's object, in its cluster. */
export type Subject = {
  api: ObjectApi
  owner: string
  wanted(): Promise<AnyObject | undefined>
  waits: boolean
  patienceMs: number
  context: OperationContext
}

const POLL_MS = 250

const appliedBy = ({ context }: Subject): Reference | undefined =>
  context.instance.runtimeProperties.applied as Reference | undefined

async function discard(reference: Reference, { api, owner, patienceMs, context }: Subject): Promise<void> {
  const name = nameOf(reference)
  if ((await api.remove(reference, owner)) === 'kept') {
    context.log('warning', `${name} holds data, and stays. With the annotation ${DELETE_DATA_ANNOTATION}=true it goes.`)
  } else {
    const isGone = async (): Promise<boolean> =>
      (await api.find(reference))?.metadata.annotations?.[OWNER_ANNOTATION] !== owner
    await poll(`${name} to go`, { everyMs: POLL_MS, withinMs: patienceMs, signal: context.signal }, isGone)
  }
  forgetAttributes(context.instance)
}

async function untilReady(reference: Reference, { api, patienceMs, context }: Subject): Promise<AnyObject> {
  const name = nameOf(reference)
  let told = ''
  return poll(name, { everyMs: POLL_MS, withinMs: patienceMs, signal: context.signal }, async () => {
    const object = await api.find(reference)
    if (!object) throw new Error(`${name} was deleted meanwhile.`)
    const readiness = readinessOf(object)
    if (readiness.state === 'ready') return object
    if (readiness.state === 'failed') throw new PluginError('invalid', `${name} has failed: ${readiness.reason}`)
    if (readiness.reason !== told) context.log('info', `Waiting for ${name}: ${readiness.reason}`)
    told = readiness.reason
    return undefined
  })
}

export async function apply(subject: Subject): Promise<void> {
  const { api, owner, context } = subject
  const [wanted, earlier] = [await subject.wanted(), appliedBy(subject)]
  if (earlier && (!wanted || nameOf(earlier) !== nameOf(referenceTo(wanted)))) await discard(earlier, subject)
  if (!wanted) return
  context.instance.runtimeProperties.applied = referenceTo(wanted)
  const images = await lockImages(wanted, api, context)
  if (Object.keys(images).length > 0) context.instance.runtimeProperties.images = images
  else delete context.instance.runtimeProperties.images
  const applied = await api.apply(withDigests(wanted, images), owner)
  const object = subject.waits ? await untilReady(referenceTo(applied), subject) : applied
  // Whoever may not list the nodes does without the address.
  const nodes = isOnNodePort(object) ? await api.list({ apiVersion: 'v1', kind: 'Node' }).catch(() => []) : []
  Object.assign(context.instance.runtimeProperties, attributesOf(object, nodes.map(nodeAddressOf).find(Boolean)))
}

export async function remove(subject: Subject): Promise<void> {
  // A crash may have come between applying and recording. A definition that is wrong was never applied.
  const wanted = await subject.wanted().catch(() => undefined)
  const references = [appliedBy(subject), wanted && referenceTo(wanted)].filter((one) => one !== undefined)
  for (const reference of new Map(references.map((one) => [nameOf(one), one])).values())
    await discard(reference, subject)
}

export async function findDrift(subject: Subject): Promise<string[]> {
  const wanted = await subject.wanted()
  if (!wanted) return appliedBy(subject) ? ['It is no longer wanted.'] : []
  const name = nameOf(referenceTo(wanted))
  const present = await subject.api.find(referenceTo(wanted))
  if (!present) return [`${name} is gone.`]
  const mended = await subject.api.apply(await asLocked(wanted, subject.context.lock), subject.owner, { dryRun: true })
  return contentDigestOf(mended) === contentDigestOf(present) ? [] : [`${name} differs from its definition.`]
}

export async function checkStatus(subject: Subject): Promise<void> {
  const [drift] = await findDrift(subject)
  if (drift) throw new PluginError('invalid', drift)
  const reference = appliedBy(subject)
  const object = reference && subject.waits ? await subject.api.find(reference) : undefined
  const readiness = object && readinessOf(object)
  if (readiness && readiness.state !== 'ready')
    throw new PluginError('invalid', `It is not ready: ${readiness.reason}.`)
}
