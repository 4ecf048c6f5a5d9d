import { rm } from 'node:fs/promises'
import { validate } from '../../kit/validate.ts'
import { type Iaas, type Machine, type MachineSpec, PluginError } from '../../sdk/index.ts'
import { checkOnSale, refuseIdentity, sizeOf } from '../catalog.ts'
import { imageRoot } from '../image/index.ts'
import { lease, wakeNetwork } from '../networks/membership.ts'
import { Router } from '../networks/router.ts'
import { removeRoutes } from '../networks/routes.ts'
import { checkUnchanged, resources } from '../resources.ts'
import { checkZone, DnsLabel, REGION, type Site } from '../site.ts'
import { detachAll } from '../volumes/attachments.ts'
import { daemonOf, portOf } from './daemon.ts'
import { checkUserData, ensureDisk } from './disk.ts'
import { acceptsSsh, startMachine } from './start.ts'

export function machines(site: Site): Iaas['machines'] {
  return resources(site.machines, {
    async admit(heading, spec: MachineSpec, call) {
      const { name, network, type, zone, image } = spec
      validate(DnsLabel, name, 'machine name')
      sizeOf(type)
      refuseIdentity(spec.identity)
      checkZone(site, zone)
      checkOnSale(site, spec)
      await imageRoot(image, site.host)
      return lease(site, network, call, (free, members) => {
        const isTaken = Object.values(members).some((some) => some.some(({ address }) => address === spec.address))
        const address = spec.address && !isTaken ? spec.address : free
        const limit = site.settings.max_machines ?? Infinity
        if (members.machines.length >= limit) {
          throw new PluginError(
            'capacity',
            `The network has as many machines as the cloud's \`max_machines\` allows, ${limit}.`,
            { shortage: 'quota' },
          )
        }
        return site.machines.write({ ...heading, name, network, type, zone, image, address })
      })
    },

    async converge(machine, spec, call) {
      checkUnchanged('machine', machine, spec, ['name', 'network', 'type', 'zone', 'image'])
      const [daemon, disk] = [daemonOf(machine), site.machines.path(machine.id, 'disk')]
      const network = await wakeNetwork(site, machine.network, call)
      if (!(await daemon.running())) {
        await ensureDisk(disk, spec.userData)
        await startMachine(site, machine, network, call)
      }
      try {
        await daemon.awaitReady(call, () => acceptsSsh(machine))
      } catch (error) {
        await checkUserData(disk, machine.name)
        throw error
      }
      return machine
    },

    async describe(machine, call): Promise<Omit<Machine, 'id' | 'key'>> {
      await new Router(machine.network).checkReachable(call)
      return {
        providerId: `local://${machine.id}`,
        status: (await daemonOf(machine).running()) ? 'running' : 'stopped',
        type: machine.type,
        zone: machine.zone,
        region: REGION,
        privateAddress: machine.address,
      }
    },

    async dismantle(machine, call) {
      await daemonOf(machine).stop(call)
      await detachAll(site, machine, call)
      await removeRoutes(site, { network: machine.network, machine: machine.id }, call)
      await new Router(machine.network).removeLink(portOf(machine), call)
      await rm(site.machines.path(machine.id, 'disk'), { recursive: true, force: true })
    },
  })
}
