import { z } from 'zod'
import { operation } from '../../kit/operations.ts'
import { Port } from '../../kit/ranges.ts'
import { isOfKind, isWanted } from '../resources.ts'
import { linkedMachine, operationsOf, ownResource, ownResources, targetResources } from './node.ts'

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

const dropMember = operation(async (context) => {
  const balancer = await ownResource('load_balancer', context)
  if (!balancer || balancer.adopted || !isWanted(balancer)) return
  const leaving = (await linkedMachine(context))?.key
  const { kind, name, parent, spec } = balancer
  const members = spec.members.filter((member) => member.machine !== leaving)
  await context.ledger.ensure({ kind, name, parent, spec: { ...spec, members } }).catch(async (error: unknown) => {
    // One that turns out to be gone has no members.
    if (!(await ownResources(context)).some(({ phase }) => phase === 'lost')) throw error
  })
})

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
