import { together } from '../../kit/together.ts'
import type { LoadBalancerSpec } from '../../sdk/index.ts'
import type { Account, Address } from '../account.ts'
import type { Collection, Described } from '../api/collection.ts'
import { idIn, zoneIn } from '../api/links.ts'
import { satisfies } from '../api/satisfies.ts'
import type { Estate } from '../estate.ts'
import { isHandedOver } from './addresses.ts'
import {
  backendServiceOf,
  firewallsOf,
  forwardingRuleOf,
  healthCheckOf,
  PROTOCOLS,
  type Protocol,
  type Site,
} from './layout.ts'
import { outOfPlace, type Turnover, turnOver } from './members.ts'

/** One thing that a spec demands of Google's resources. `fault` says what is wrong when it does not hold. */
type Demand = { fault: string; holds(): Promise<boolean>; meet(): Promise<unknown> }

/**
 * The parts of one balancer. Its forwarding rules share an address, and lead to a backend service for each protocol.
 * Those share a health check, and an endpoint group in each zone that has had a member.
 */
export class Balancer {
  /** The health check's, which is made first and removed last. */
  readonly id: string
  readonly addressId: string
  readonly #account: Account
  readonly #estate: Estate

  constructor(account: Account, estate: Estate) {
    this.#account = account
    this.#estate = estate
    this.id = account.healthChecks.id(estate.name)
    this.addressId = account.addresses.id(estate.name)
  }

  /** The one that was made for it, which may since have become a reservation. */
  ownAddress(): Promise<Address | undefined> {
    return this.#estate.get(this.#account.addresses, this.addressId)
  }

  /** The one that its forwarding rules have. */
  async servedAddress(): Promise<string | undefined> {
    return (await this.#estate.listed(this.#account.forwardingRules))[0]?.IPAddress ?? undefined
  }

  probe(spec: LoadBalancerSpec): Demand {
    return this.#part('its health check was changed', this.#account.healthChecks, this.id, healthCheckOf(spec))
  }

  /** All that is demanded once it has an address, in stages. Members leave last, so that it is never without any. */
  async stages(site: Site): Promise<Demand[][]> {
    const { backendServices, endpointGroups, firewalls, forwardingRules } = this.#account
    const { spec, place } = site
    const groups = await this.#groups(spec)
    const group = { networkEndpointType: 'GCE_VM_IP', network: place.vpc, subnetwork: place.subnet }
    const used = PROTOCOLS.filter((protocol) => spec.listeners.some((listener) => listener.protocol === protocol))
    const rules = spec.listeners.map((listener) => ({
      id: forwardingRules.id(this.#nameOf(`${listener.protocol}-${listener.port}`)),
      rule: forwardingRuleOf(site, listener, this.#serviceId(listener.protocol)),
    }))
    return [
      [
        ...groups.map((id) => this.#part('an endpoint group was deleted', endpointGroups, id, group)),
        ...Object.entries(firewallsOf(site)).map(([name, rule]) =>
          this.#part('its firewall rules were changed', firewalls, firewalls.id(this.#nameOf(name)), rule),
        ),
      ],
      groups.map((id) => this.#members(spec, id, 'joining')),
      used.map((protocol) =>
        this.#part(
          'its backend service was changed',
          backendServices,
          this.#serviceId(protocol),
          backendServiceOf(spec, protocol, this.id, groups),
        ),
      ),
      // An internal address may have no room for the old rules beside the new.
      [this.#noRulesBut(rules.map(({ id }) => id))],
      rules.map(({ id, rule }) => this.#part('its listeners were changed', forwardingRules, id, rule)),
      PROTOCOLS.filter((protocol) => !used.includes(protocol)).map((protocol) => this.#noService(protocol)),
      groups.map((id) => this.#members(spec, id, 'leaving')),
    ]
  }

  async remove(): Promise<void> {
    const { addresses, endpointGroups, firewalls, forwardingRules, healthChecks } = this.#account
    const estate = this.#estate
    await estate.sweep(forwardingRules)
    // If the list lagged, Google refuses this for the rule that is left, and the address stays.
    await together(PROTOCOLS.map((protocol) => this.#noService(protocol).meet()))
    const [address, groups] = await together([this.ownAddress(), endpointGroups.ids(estate.name, estate.signal)])
    await together([
      ...groups.map((id) => estate.discard(endpointGroups, id)),
      ...['clients', 'probes'].map((name) => estate.discard(firewalls, firewalls.id(this.#nameOf(name)))),
    ])
    if (address && !isHandedOver(address)) await addresses.remove(this.addressId, estate.signal)
    await estate.discard(healthChecks, this.id)
  }

  /** A group that has emptied stays, as its connections may be draining. */
  async #groups({ members }: LoadBalancerSpec): Promise<string[]> {
    const { backendServices, endpointGroups, instances } = this.#account
    const services = await together(
      PROTOCOLS.map((protocol) => this.#estate.get(backendServices, this.#serviceId(protocol))),
    )
    const present = services.flatMap((service) => service?.backends ?? []).map(({ group }) => idIn(group))
    const zones = [...present, ...members.map(({ machine }) => instances.canonical(machine))].map(zoneIn)
    return [...new Set(zones)].sort().map((zone) => endpointGroups.id(this.#estate.name, zone))
  }

  #part<Model extends Described>(fault: string, collection: Collection<Model>, id: string, wanted: Model): Demand {
    return {
      fault,
      holds: async () => satisfies(await this.#estate.get(collection, id), wanted),
      meet: () => this.#estate.converge(collection, id, wanted),
    }
  }

  #members({ members }: LoadBalancerSpec, group: string, side: Turnover['side']): Demand {
    const { signal } = this.#estate
    const turnover = { group, side, machines: members.map(({ machine }) => idIn(machine)) }
    return {
      fault: 'its members were changed',
      holds: async () => (await outOfPlace(this.#account, turnover, signal)).length === 0,
      meet: () => turnOver(this.#account, turnover, signal),
    }
  }

  #noRulesBut(ids: string[]): Demand {
    const { forwardingRules } = this.#account
    const isWanted = ({ selfLink }: Described): boolean => ids.includes(idIn(selfLink))
    return {
      fault: 'its listeners were changed',
      holds: async () => (await this.#estate.listed(forwardingRules)).every(isWanted),
      meet: () => this.#estate.sweep(forwardingRules, isWanted),
    }
  }

  #noService(protocol: Protocol): Demand {
    const [{ backendServices }, id] = [this.#account, this.#serviceId(protocol)]
    return {
      fault: 'its backend service was changed',
      holds: async () => !(await this.#estate.get(backendServices, id)),
      meet: () => this.#estate.discard(backendServices, id),
    }
  }

  #serviceId(protocol: Protocol): string {
    return this.#account.backendServices.id(this.#nameOf(protocol))
  }

  #nameOf(part: string): string {
    return `${this.#estate.name}-${part.toLowerCase()}`
  }
}
