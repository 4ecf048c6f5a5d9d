import { z } from 'zod'
import { operation } from '../../kit/operations.ts'
import { PluginError } from '../../sdk/index.ts'
import { isOfKind, made } from '../resources.ts'
import { labelOf, linkedMachine, networkOf, operationsOf, ownResource, ownResources, targetResources } from './node.ts'
import { Bytes } from './units.ts'

const attach = operation(async (context) => {
  const disk = await ownResource('volume', context)
  const target = await linkedMachine(context)
  if (!disk || !target) throw new PluginError('invalid', 'attached_to must lead from a Volume to a Machine.')
  const request = { kind: 'attachment', name: labelOf(context.instance.id), parent: disk.key } as const
  const attached = await context.ledger.ensure({ ...request, spec: { machine: target.key } })
  context.instance.runtimeProperties.device = made(attached, 'attachment').state.device
})

const detach = operation(async (context) => {
  for (const { key } of (await ownResources(context)).filter(isOfKind('attachment'))) await context.ledger.remove(key)
  delete context.instance.runtimeProperties.device
})

export const volume = {
  ...operationsOf({
    kind: 'volume',
    properties: z.object({ size: Bytes, zone: z.string().optional() }),
    async spec({ size, zone }, context) {
      const own = await ownResource('volume', context)
      const beside = (await targetResources(context)).find(isOfKind('machine'))
      return {
        sizeBytes: size,
        zone: zone ?? own?.spec.zone ?? beside?.state?.zone ?? (await networkOf(context)).state.zones[0] ?? '',
      }
    },
    attributes: ({ id, zone }) => ({ id, zone }),
  }),
  attach,
  detach,
}
