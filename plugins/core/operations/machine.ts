import { z } from 'zod'
import { isOfKind } from '../resources.ts'
import { lockedImage, networkOf, operationsOf, ownResources } from './node.ts'
import { chooseZone } from './zones.ts'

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
