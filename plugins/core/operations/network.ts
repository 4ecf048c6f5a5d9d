import { z } from 'zod'
import { OVERLAY_PORT } from '../../kit/bootstrap/index.ts'
import { SSH_PORT } from '../../kit/ssh.ts'
import type { NetworkSpec, Opening, Operation } from '../../sdk/index.ts'
import { operationsOf, ownResources } from './node.ts'

const Ranges = z.array(z.cidrv4('expected a range such as 203.0.113.7/32')).min(1)

export const NetworkProperties = z
  .object({
    cidr: z.cidrv4().optional(),
    within: z.string().trim().min(1).optional(),
    ssh_ranges: Ranges.optional(),
    overlay_ranges: Ranges.optional(),
  })
  .transform(({ cidr, within, ssh_ranges, overlay_ranges }): NetworkSpec => {
    const openings: Opening[] = []
    if (ssh_ranges) openings.push({ port: SSH_PORT, ranges: ssh_ranges })
    if (overlay_ranges) openings.push({ port: OVERLAY_PORT, protocol: 'UDP', ranges: overlay_ranges })
    return { ...(cidr && { cidr }), ...(within && { within }), ...(openings.length > 0 && { openings }) }
  })

const lifecycle = operationsOf({
  kind: 'network',
  properties: NetworkProperties,
  spec: async (spec) => spec,
  attributes: ({ id, cidr, zones }) => ({ id, cidr, zones }),
})

/** New settings may bring new zones, hosts or prices, which its pools are then to offer. */
const update: Operation = {
  async run(inputs, context) {
    await lifecycle.update.run(inputs, context)
    for (const { key: parent } of await ownResources(context)) {
      for (const { key } of await context.ledger.list({ parent, kind: 'pool' })) await context.ledger.converge(key)
    }
    return null
  },
}

export const network = { ...lifecycle, update }
