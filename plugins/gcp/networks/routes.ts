import { hash } from 'node:crypto'
import { Cidr } from '../../kit/ranges.ts'
import { together } from '../../kit/together.ts'
import { validate } from '../../kit/validate.ts'
import type { Route, Routes } from '../../sdk/index.ts'
import type { Account, GcpRoute } from '../account.ts'
import { idIn, nameIn } from '../api/links.ts'
import { satisfies } from '../api/satisfies.ts'
import { Estate } from '../estate.ts'
import { podRule } from './firewall.ts'
import { placeIn, placeOf } from './place.ts'

export function routes(account: Account): Required<Routes> {
  const { firewalls, instances, routes, subnets } = account

  /** The name stands for the machine too, so a late removal cannot take the range from the machine that has it now. */
  function idOf({ network, cidr, machine }: Route): string {
    const digest = hash('sha256', `${cidr} ${instances.canonical(machine)}`)
    return routes.id(`${nameIn(network)}-${digest.slice(0, 16)}`)
  }

  return {
    async addRoute(route, signal) {
      const cidr = validate(Cidr, route.cidr, 'range for a route')
      const [id, place] = [idOf(route), await placeOf(account, route.network, signal)]
      const estate = new Estate(place.mark, signal)
      const { name, rule } = podRule(place, cidr)
      const [ours, allowed] = await together([estate.listed(routes), firewalls.listed(firewalls.id(name), signal)])
      if (!satisfies(allowed, rule)) await estate.converge(firewalls, firewalls.id(name), rule)

      // Google would share the traffic among all the routes for a range.
      const present = ours.filter(({ destRange }) => destRange === cidr).map(({ selfLink }) => idIn(selfLink))
      await together(present.filter((other) => other !== id).map((other) => routes.remove(other, signal)))
      if (present.includes(id)) return
      // With the tag, two clusters in one VPC network can use the same range for their pods.
      const wanted = { network: place.vpc, destRange: cidr, nextHopInstance: route.machine, tags: [place.tag] }
      await routes.create(id, estate.marked<GcpRoute>(wanted), signal)
    },

    async removeRoute(route, signal) {
      const [subnet, present] = await together([
        subnets.sight(route.network, signal),
        routes.sight(idOf(route), signal),
      ])
      if (subnet && new Estate(placeIn(subnet).mark, signal).check(present)) await routes.remove(idOf(route), signal)
    },

    async listRoutes(network, signal) {
      const place = await placeOf(account, network, signal)
      const estate = new Estate(place.mark, signal)
      const [ours, rules] = await together([estate.listed(routes), estate.listed(firewalls)])
      return ours.flatMap(({ destRange: cidr, nextHopInstance }) => {
        const mayPass = cidr && rules.some((rule) => satisfies(rule, podRule(place, cidr).rule))
        return mayPass ? [{ network, cidr, machine: idIn(nextHopInstance) }] : []
      })
    },
  }
}
