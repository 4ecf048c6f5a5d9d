import { type Resource, type ResourceKind, type ResourceKinds, PluginError } from '../sdk/index.ts'

/** A resource that its cloud has reported on. */
export type Made<Kind extends ResourceKind> = Resource<Kind> & { state: ResourceKinds[Kind]['state'] }

export const describe = ({ kind, name }: Pick<Resource, 'kind' | 'name'>): string => `${kind.replace('_', ' ')} ${name}`

export const isOfKind =
  <Kind extends ResourceKind>(kind: Kind) =>
  (resource: Resource): resource is Resource & Resource<Kind> =>
    resource.kind === kind

export const isWanted = ({ phase }: Pick<Resource, 'phase'>): boolean => phase === 'pending' || phase === 'ready'

/** For what another resource stands on. */
export function made<Kind extends ResourceKind>(resource: Resource, kind: Kind): Made<Kind> {
  if (resource.kind !== kind) throw new PluginError('invalid', `The ${describe(resource)} is not a ${kind}.`)
  if (resource.phase === 'lost' || resource.phase === 'deleted') {
    throw new PluginError('invalid', `The ${describe(resource)} is gone.`)
  }
  if (resource.state === null) throw new PluginError('transient', `The ${describe(resource)} is not there yet.`)
  // Its state is only the id that was asked for, until its cloud has confirmed it.
  if (resource.adopted && !('key' in resource.state)) {
    throw new PluginError('transient', `The ${describe(resource)} has not been adopted yet.`)
  }
  return resource as Made<Kind>
}
