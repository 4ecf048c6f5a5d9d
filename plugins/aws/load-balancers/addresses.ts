// A reserved address is an Elastic IP for each zone. The first zone's stands for them all: it is the one reported,
// the first to be made and the last to go.
import type { Address as ElasticIp, Filter } from '@aws-sdk/client-ec2'
import { tolerate } from '../../kit/refusals.ts'
import { type Address, type AddressSpec, PluginError, type ResourceKey } from '../../sdk/index.ts'
import type { Call } from '../account.ts'
import { elect, findOrMake, named } from '../consistency.ts'
import { NOT_FOUND } from '../errors.ts'
import { groundOf } from '../networks/parts.ts'
import { type Driver, refuseToReplace } from '../resources.ts'
import { exactly, keyOf, type Marks, madeUnder, marked, ownedBy, soughtBy, tagging, tagOf } from '../tags.ts'

const ELASTIC_IP = {
  idOf: ({ AllocationId }: ElasticIp): string | undefined => AllocationId,
  isInUse: ({ AssociationId }: ElasticIp): boolean => Boolean(AssociationId),
}

export const addresses: Driver<AddressSpec, Address> = {
  async ensure(call, key, { network, internal }) {
    if (internal) {
      throw new PluginError('invalid', "AWS cannot reserve a private address. Use an internal load balancer's name.")
    }
    const zones = [...(await groundOf(call, network)).subnets.keys()]
    const first = await allocate(call, key, { role: 'address', zone: zones[0] }, ownFilters(key))
    const address = first.AllocationId ?? ''
    for (const zone of zones.filter((zone) => zone !== tagOf(first, 'zone'))) {
      const marks = { role: 'address-part', address, zone } as const
      await allocate(call, { id: key.id, owner: key.owner }, marks, marked(marks))
    }
    return describe(first)
  },

  async find(call, key) {
    const first = elect(await search(call, soughtBy(key, 'address', 'allocation-id')), ELASTIC_IP)
    return first && describe(first)
  },

  list: async (call, owner) => (await search(call, ownedBy(owner, 'address'))).map(describe),

  async remove(call, key) {
    const others = await search(call, madeUnder(key, 'address-part', 'tag:slipway:address'))
    const all = [...others, ...(await search(call, ownFilters(key)))]
    const used = all.find(ELASTIC_IP.isInUse)
    if (used) throw new PluginError('transient', `The address ${used.PublicIp} is still in use.`)
    for (const { AllocationId } of all) await tolerate(NOT_FOUND, call.ec2.send('ReleaseAddress', { AllocationId }))
  },
}

/** `allocations` has the id of each zone's Elastic IP. */
export type Reservation = { address: string; allocations: Map<string | undefined, string | undefined> }

export async function reservationOf(call: Call, id: string): Promise<Reservation> {
  const own = [exactly('allocation-id', id), ...marked({ role: 'address' })]
  const first = await named(call, `address ${id} that Slipway reserved`, async () => (await search(call, own))[0])
  const all = [first, ...(await search(call, marked({ role: 'address-part', address: id })))]
  const allocations = all.map((one) => {
    const twins = all.filter((other) => tagOf(other, 'zone') === tagOf(one, 'zone'))
    return [tagOf(one, 'zone'), elect(twins, ELASTIC_IP)?.AllocationId] as const
  })
  return { address: first.PublicIp ?? '', allocations: new Map(allocations) }
}

const ownFilters = (key: ResourceKey): Filter[] => madeUnder(key, 'address', 'allocation-id')

const search = (call: Call, Filters: Filter[]): Promise<ElasticIp[]> =>
  call.ec2.list('DescribeAddresses', 'Addresses', { Filters })

function allocate(call: Call, key: ResourceKey, marks: Marks, filters: Filter[]): Promise<ElasticIp> {
  return findOrMake(call, {
    ...ELASTIC_IP,
    look: () => search(call, filters),
    async create() {
      refuseToReplace(key)
      const TagSpecifications = tagging(call, 'elastic-ip', key, marks)
      return (await call.ec2.send('AllocateAddress', { Domain: 'vpc', TagSpecifications })).AllocationId
    },
    discard: (AllocationId) => call.ec2.send('ReleaseAddress', { AllocationId }),
  })
}

function describe(ip: ElasticIp): Address {
  return { key: keyOf(ip), id: ip.AllocationId ?? '', address: ip.PublicIp ?? '' }
}
