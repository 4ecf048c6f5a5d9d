import { forgetAttributes, operation } from '../../kit/operations.ts'
import { type Operation, type OperationContext, PluginError, type Resource } from '../../sdk/index.ts'
import { describe } from '../resources.ts'
import { ownResources, refuseLost } from './node.ts'

// The operations that are the same for every portable type.

/** How the cloud's last report differs from what was asked for. */
export function driftOf(resource: Resource): string[] {
  const name = `The ${describe(resource)}`
  if (resource.phase === 'lost') return [`${name} is gone from its cloud.`]
  if (resource.phase !== 'ready')
    return [`${name} is ${resource.phase}${resource.failure ? `: ${resource.failure.message}` : '.'}`]
  const differences = resource.adopted ? [] : comparisons(resource).filter(([, seen, wanted]) => seen !== wanted)
  return differences.map(([aspect, seen, wanted]) => `${name} has the ${aspect} ${seen}, not ${wanted}.`)
}

function comparisons({ kind, spec, state }: Resource): [string, string | number, string | number][] {
  if (kind === 'machine' && state)
    return [
      ['status', state.status, 'running'],
      ['type', state.type, spec.type],
    ]
  if (kind === 'network' && state) return [['range', state.cidr, spec.cidr ?? state.cidr]]
  // A cloud may round a size up.
  if (kind === 'volume' && state) return [['size', Math.min(state.sizeBytes, spec.sizeBytes), spec.sizeBytes]]
  return []
}

export async function findDrift(resources: Resource[], { ledger }: OperationContext): Promise<string[]> {
  return (await Promise.all(resources.map(({ key }) => ledger.check(key)))).flatMap(driftOf)
}

export async function checkStatus(context: OperationContext): Promise<void> {
  const resources = await ownResources(context)
  const faults = resources.length > 0 ? await findDrift(resources, context) : ['It is not installed.']
  if (faults.length > 0) throw new PluginError('invalid', faults.join(' '))
}

/** Repairs in place. When it fails for a resource that is gone, the workflow reinstalls the instance. */
export async function heal(context: OperationContext): Promise<void> {
  const resources = await ownResources(context)
  if (resources.length === 0) throw new PluginError('invalid', 'It is not installed.')
  for (const { key } of resources) {
    const resource = await context.ledger.converge(key)
    if (resource.kind === 'attachment' && resource.phase === 'lost') await attachAgain(resource, context)
    else refuseLost(resource)
  }
}

/** A machine that is gone gets its disks back when it is reinstalled. */
async function attachAgain(
  { kind, name, parent, spec }: Resource<'attachment'>,
  { ledger }: OperationContext,
): Promise<void> {
  const machine = (await ledger.list({ kind: 'machine' })).find(({ key }) => key === spec.machine)
  if (machine?.phase === 'ready') await ledger.ensure({ kind, name, parent, spec })
}

export const resource = {
  check_status: operation(checkStatus),
  heal: operation(heal),
  check_drift: { run: async (_inputs, context) => findDrift(await ownResources(context), context) },
  delete: operation(async (context) => {
    // The newest first, since an attachment stands on its volume.
    for (const { key } of (await ownResources(context)).toReversed()) await context.ledger.remove(key)
    forgetAttributes(context.instance)
  }),
} satisfies Record<string, Operation>
