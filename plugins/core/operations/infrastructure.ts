import { z } from 'zod'
import { Port } from '../../kit/ranges.ts'
import { type Operation, type OperationContext, PluginError, type Resource } from '../../sdk/index.ts'
import { isOfKind, type Made, made } from '../resources.ts'
import { labelOf, lockedImage, networkOf, operationsOf, ownResources, targetResources } from './node.ts'
import { NetworkProperties } from './network.ts'
import { Bytes } from './units.ts'
import { chooseZone } from './zones.ts'

const firstZone = ({ state }: Made<'network'>): string => state.zones[0] ?? ''

const networkLifecycle = operationsOf({
  kind: 'network',
  properties: NetworkProperties,
  spec: async (spec) => spec,
  attributes: ({ id, cidr, zones }) => ({ id, cidr, zones }),
})

/** New settings may bring new zones, hosts or prices, which its pools are then to offer. */
const updateNetwork: Operation = {
  async run(inputs, context) {
    await networkLifecycle.update.run(inputs, context)
    for (const { key: parent } of await ownResources(context)) {
      for (const { key } of await context.ledger.list({ parent, kind: 'pool' })) await context.ledger.converge(key)
    }
    return null
  },
}

export const network = { ...networkLifecycle, update: updateNetwork }

export const machine = operationsOf({
  kind: 'machine',
  properties: z.object({
    machine_type: z.string(),
    image: z.string(),
    zone: z.string().optional(),
    spread: z.boolean().default(false),
  }),
  async spec({ machine_type: type, image, zone, spread }, context) {
    // No cloud changes the image of a machine that stands, whatever has become of the lock.
    const standing = (await ownResources(context))
      .filter(isOfKind('machine'))
      .find(({ phase, state }) => state && phase !== 'lost' && phase !== 'deleting')
    if (standing) return standing.spec
    const home = await networkOf(context)
    return {
      type,
      zone: zone ?? (await chooseZone({ type, spread, home }, context)),
      image: await lockedImage(image, home, context),
    }
  },
  attributes: ({ id, zone, privateAddress, publicAddress }) => ({
    id,
    zone,
    ip: privateAddress,
    public_ip: publicAddress ?? null,
  }),
})

/** The machine at the far end of the relationship whose operation is running. */
async function linkedMachine({ ledger, relationship }: OperationContext): Promise<Resource<'machine'> | undefined> {
  if (!relationship) throw new PluginError('invalid', "This is a relationship's operation.")
  return (await ledger.list({ owner: relationship.target.id })).find(isOfKind('machine'))
}

const attach: Operation = {
  async run(_inputs, context) {
    const disk = (await ownResources(context)).find(isOfKind('volume'))
    const target = await linkedMachine(context)
    if (!disk || !target) throw new PluginError('invalid', 'attached_to must lead from a Volume to a Machine.')
    const request = { kind: 'attachment', name: labelOf(context.instance.id), parent: disk.key } as const
    const attached = await context.ledger.ensure({ ...request, spec: { machine: target.key } })
    context.instance.runtimeProperties.device = made(attached, 'attachment').state.device
    return null
  },
}

const detach: Operation = {
  async run(_inputs, context) {
    for (const { key } of (await ownResources(context)).filter(isOfKind('attachment'))) await context.ledger.remove(key)
    delete context.instance.runtimeProperties.device
    return null
  },
}

export const volume = {
  ...operationsOf({
    kind: 'volume',
    properties: z.object({ size: Bytes, zone: z.string().optional() }),
    async spec({ size, zone }, context) {
      const made = (await ownResources(context)).find(isOfKind('volume'))
      const beside = (await targetResources(context)).find(isOfKind('machine'))
      return {
        sizeBytes: size,
        zone: zone ?? made?.spec.zone ?? beside?.state?.zone ?? firstZone(await networkOf(context)),
      }
    },
    attributes: ({ id, zone }) => ({ id, zone }),
  }),
  attach,
  detach,
}

const Balancing = z.object({
  listeners: z
    .array(
      z.strictObject({
        port: Port,
        target_port: Port.optional(),
        protocol: z
          .string()
          .toUpperCase()
          .pipe(z.enum(['TCP', 'UDP']))
          .default('TCP'),
      }),
    )
    .min(1),
  source_ranges: z.array(z.cidrv4()),
  sticky: z.boolean(),
  internal: z.boolean().default(false),
})

const dropMember: Operation = {
  async run(_inputs, context) {
    const balancer = (await ownResources(context)).find(isOfKind('load_balancer'))
    if (!balancer || balancer.adopted || (balancer.phase !== 'ready' && balancer.phase !== 'pending')) return null
    const leaving = (await linkedMachine(context))?.key
    const { kind, name, parent, spec } = balancer
    const members = spec.members.filter((member) => member.machine !== leaving)
    await context.ledger.ensure({ kind, name, parent, spec: { ...spec, members } }).catch(async (error: unknown) => {
      // One that turns out to be gone has no members.
      if (!(await ownResources(context)).some(({ phase }) => phase === 'lost')) throw error
    })
    return null
  },
}

export const loadBalancer = {
  ...operationsOf({
    kind: 'load_balancer',
    properties: Balancing,
    async spec({ listeners, source_ranges: sourceRanges, sticky, internal }, context) {
      const machines = (await targetResources(context)).filter(isOfKind('machine'))
      return {
        listeners: listeners.map(({ protocol, port, target_port }) => ({
          protocol,
          port,
          targetPort: target_port ?? port,
        })),
        members: machines.flatMap(({ key, phase, state }) =>
          state && phase === 'ready' ? [{ machine: key, address: state.privateAddress }] : [],
        ),
        sourceRanges,
        sticky,
        ...(internal && { internal }),
      }
    },
    attributes: ({ id, address }) => ({ id, address }),
  }),
  drop_member: dropMember,
}
