import {
  type AnyObject,
  contentDigestOf,
  digestOf,
  nameOf,
  type Reference,
  referenceTo,
  type TypeName,
} from '../../../plugins/kit/kubernetes/index.ts'
import { PluginError } from '../../../plugins/sdk/index.ts'
import { keyOf } from '../../provider/kube/objects.ts'
import type { Context } from '../context.ts'
import { markOf } from '../dependents.ts'
import { type Annotatable, canOwn, FINALIZER, ownerReferenceTo, type Resource } from '../resource.ts'
import { ImageLock } from './image-lock.ts'

/** For each object by name, the digests of the definition that was last applied, and of what came of it. */
export type Applied = Map<string, { wanted: string; result: string }>

/** The objects of one resource, during one reconcile. Its `status.objects` lists them between reconciles. */
export class Holdings implements Annotatable {
  resource: Resource
  readonly #context: Context
  readonly #applied: Applied
  readonly #known: Map<string, Reference>
  readonly #wanted = new Set<string>()
  readonly #lock: ImageLock

  constructor(resource: Resource, context: Context, applied: Applied) {
    this.resource = resource
    this.#context = context
    this.#applied = applied
    this.#lock = new ImageLock(this, context)
    const listed = (resource.object.status?.objects ?? []) as Reference[]
    this.#known = new Map(listed.map((reference) => [nameOf(reference), reference]))
  }

  get references(): Reference[] {
    return [...this.#known].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, reference]) => reference)
  }

  /** Returns the object as it is now. One that nobody has touched since it was applied costs no call. */
  async apply(definition: AnyObject): Promise<AnyObject> {
    const { objects, dependents } = this.#context
    const placed = await objects.place(definition, this.resource.namespace ?? 'default')
    const reference = referenceTo(placed)
    const name = nameOf(reference)
    if (this.#wanted.has(name)) throw new Error(`Two nodes are both ${name}. Give each a name of its own.`)
    this.#wanted.add(name)
    const isCollected = canOwn(this.resource, reference.namespace)
    const ownerReferences = isCollected ? [{ ...ownerReferenceTo(this.resource), controller: true }] : undefined
    const object = { ...(await this.#lock.pin(placed)), metadata: { ownerReferences, ...placed.metadata } }

    const { informer } = await dependents.watch(await objects.served(object), reference.namespace)
    const [seen, last, wanted] = [informer.get(keyOf(reference)), this.#applied.get(name), digestOf(object)]
    const isNew = !this.#known.has(name)
    this.#known.set(name, reference)
    if (seen?.object && last?.wanted === wanted && last.result === seen.digest) return seen.object
    if (!isCollected) await this.#record(isNew)
    const result = await objects.apply(object, markOf(this.resource)).catch((error: unknown) => {
      // What was refused does not exist, and removing it would be refused too.
      if (isNew && error instanceof PluginError && error.kind === 'denied') this.#known.delete(name)
      throw error
    })
    this.#applied.set(name, { wanted, result: contentDigestOf(result) })
    return result
  }

  /** Removes what is the resource's and was not applied this time. Returns the names of those that stay for their data. */
  async prune(types: TypeName[]): Promise<string[]> {
    const { objects, dependents } = this.#context
    for (const { apiVersion, kind } of types) {
      const served = await objects.discover(apiVersion, (one) => one.kind === kind)
      const watched = served && (await dependents.watch(served, this.resource.namespace))
      // A crash may have come between applying an object and listing it.
      for (const { name, namespace } of watched?.ownedBy(this.resource.uid) ?? []) {
        const reference = { apiVersion, kind, name, ...(namespace && { namespace }) }
        this.#known.set(nameOf(reference), reference)
      }
    }
    const kept: string[] = []
    for (const [name, reference] of this.#known) {
      if (this.#wanted.has(name)) continue
      this.#applied.delete(name)
      if (await this.#isLeftToKubernetes(reference)) continue
      if ((await objects.remove(reference, markOf(this.resource))) === 'kept') kept.push(name)
      else this.#known.delete(name)
    }
    return kept
  }

  async hold(): Promise<void> {
    this.resource = await this.#context.kube.addFinalizer(this.resource, FINALIZER)
  }

  async annotate(key: string, value: string | null): Promise<void> {
    this.resource = await this.#context.kube.patch(this.resource, { metadata: { annotations: { [key]: value } } })
  }

  /** `kubectl delete --cascade=orphan` asks for the objects to stay, and shows as a finalizer until it has freed them. */
  async #isLeftToKubernetes(reference: Reference): Promise<boolean> {
    const { deletedAt, finalizers, uid } = this.resource
    if (!deletedAt || !canOwn(this.resource, reference.namespace)) return false
    const present = await this.#context.objects.find(reference).catch(() => undefined)
    return finalizers.includes('orphan') || !present?.metadata.ownerReferences?.some((owner) => owner.uid === uid)
  }

  /** Intent before effect, for an object that only this list leads back to. */
  async #record(isNew: boolean): Promise<void> {
    await this.hold()
    if (isNew)
      this.resource = await this.#context.kube.patch(this.resource, { status: { objects: this.references } }, '/status')
  }
}
