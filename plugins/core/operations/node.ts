import { z } from 'zod'
import { withoutNulls } from '../../kit/json.ts'
import { operation } from '../../kit/operations.ts'
import { validate } from '../../kit/validate.ts'
import {
  type JsonObject,
  type Operation,
  type OperationContext,
  PluginError,
  type Resource,
  type ResourceKind,
  type ResourceKinds,
  type ResourceRequest,
} from '../../sdk/index.ts'
import { describe, isOfKind, type Made, made } from '../resources.ts'

/** A portable node type: how its properties become one resource, and what it shows of that resource. */
interface NodeType<Kind extends ResourceKind, Properties> {
  kind: Kind
  properties: z.ZodType<Properties>
  /** Left out, the resource is named after its instance. */
  name?(context: OperationContext): string
  spec(properties: Properties, context: OperationContext): Promise<ResourceKinds[Kind]['spec']>
  attributes(state: ResourceKinds[Kind]['state']): JsonObject
}

const Adoption = z.union(
  [
    z.object({ use_external_resource: z.literal(false) }),
    z.object({ use_external_resource: z.literal(true), resource_id: z.string().min(1) }),
  ],
  'with use_external_resource, resource_id must be the id that the cloud gave it',
)

const ADOPTABLE: ResourceKind[] = ['network', 'machine', 'volume', 'load_balancer']

/** The end of an instance's id is what makes it unique, so a long one loses its beginning. */
export function labelOf(id: string, maxLength = 63): string {
  return id
    .toLowerCase()
    .replaceAll(/[^a-z0-9]+/g, '-')
    .slice(-maxLength)
    .replaceAll(/^-|-$/g, '')
}

export async function propertiesOf<Properties>(
  schema: z.ZodType<Properties>,
  { instance }: OperationContext,
): Promise<Properties> {
  return validate(schema, withoutNulls(await instance.properties()), `properties of ${instance.node.id}`)
}

export function ownResources({ ledger, instance }: OperationContext): Promise<Resource[]> {
  return ledger.list({ owner: instance.id })
}

export async function ownResource<Kind extends ResourceKind>(
  kind: Kind,
  context: OperationContext,
): Promise<(Resource & Resource<Kind>) | undefined> {
  return (await ownResources(context)).find(isOfKind(kind))
}

export async function installed<Kind extends ResourceKind>(
  kind: Kind,
  context: OperationContext,
): Promise<Resource & Resource<Kind>> {
  const resource = await ownResource(kind, context)
  if (resource) return resource
  throw new PluginError('invalid', 'It is not installed.')
}

/** Those of the whole deployment. */
export async function allOfKind<Kind extends ResourceKind>(
  kind: Kind,
  { ledger }: OperationContext,
): Promise<(Resource & Resource<Kind>)[]> {
  return (await ledger.list({ kind })).filter(isOfKind(kind))
}

/** The resources of the instances that this one has relationships to. */
export async function targetResources({ ledger, instance }: OperationContext): Promise<Resource[]> {
  const owners = new Set(instance.targets.map(({ id }) => id))
  return (await Promise.all([...owners].map((owner) => ledger.list({ owner })))).flat()
}

/** The machine at the far end of the relationship whose operation is running. */
export async function linkedMachine({
  ledger,
  relationship,
}: OperationContext): Promise<Resource<'machine'> | undefined> {
  if (!relationship) throw new PluginError('invalid', "This is a relationship's operation.")
  return (await ledger.list({ owner: relationship.target.id })).find(isOfKind('machine'))
}

export async function targetOf<Kind extends ResourceKind>(kind: Kind, context: OperationContext): Promise<Made<Kind>> {
  const target = (await targetResources(context)).find(isOfKind(kind))
  if (target) return made(target, kind)
  throw new PluginError('invalid', `${context.instance.node.id} needs a relationship to a ${kind}.`)
}

/** The network that the instance has a relationship to, or else the one that its other targets stand on. */
export async function networkOf(context: OperationContext): Promise<Made<'network'>> {
  const targets = await targetResources(context)
  const network =
    targets.find(isOfKind('network')) ??
    (await context.ledger.list({ kind: 'network' })).find(({ key }) => targets.some(({ parent }) => parent === key))
  if (network) return made(network, 'network')
  throw new PluginError('invalid', `${context.instance.node.id} needs a relationship to a network.`)
}

export const imageEntryOf = (network: Pick<Resource, 'name'>, image: string): string => `image/${network.name}/${image}`

export async function lockedImage(name: string, network: Made<'network'>, context: OperationContext): Promise<string> {
  return context.lock.pin(imageEntryOf(network, name), async () =>
    (await context.ledger.cloudOf(network.key)).catalog.resolveImage(name, context.signal),
  )
}

async function ensure<Kind extends ResourceKind, Properties>(
  type: NodeType<Kind, Properties>,
  context: OperationContext,
): Promise<Resource<Kind>> {
  const { kind } = type
  const { ledger, instance } = context
  const parent = kind === 'network' ? null : (await networkOf(context)).key
  const place = { kind, name: type.name?.(context) ?? labelOf(instance.id), parent }
  const adoption = await propertiesOf(Adoption, context)
  if (adoption.use_external_resource && !ADOPTABLE.includes(kind)) {
    throw new PluginError(
      'invalid',
      `A ${kind} cannot be adopted. Remove use_external_resource from ${instance.node.id}.`,
    )
  }
  const request = async (): Promise<ResourceRequest<Kind>> =>
    ({
      ...place,
      spec: await type.spec(await propertiesOf(type.properties, context), context),
    }) as ResourceRequest<Kind>

  const resource = await (adoption.use_external_resource
    ? ledger.adopt(place, adoption.resource_id)
    : ledger.ensure(await request()))
  Object.assign(instance.runtimeProperties, type.attributes(made(resource as Resource, kind).state))
  return resource
}

/** What is gone may have held data or software, so only `heal`, which reinstalls those, makes it anew. */
export function refuseLost(resource: Resource): void {
  if (resource.phase !== 'lost') return
  throw new PluginError('invalid', `The ${describe(resource)} is gone from its cloud. The heal workflow makes it anew.`)
}

/** The operations that every portable type has of its own. */
export function operationsOf<Kind extends ResourceKind, Properties>(
  type: NodeType<Kind, Properties>,
): Record<'create' | 'update', Operation> {
  return {
    create: operation((context) => ensure(type, context)),
    update: operation(async (context) => {
      const before = await ownResources(context)
      before.forEach(refuseLost)
      const { key, revision } = await ensure(type, context)
      // The spec is as it was, so it is the cloud that has drifted.
      const isUntouched = before.some((known) => known.key === key && known.revision === revision)
      if (isUntouched) await context.ledger.converge(key)
    }),
  }
}
