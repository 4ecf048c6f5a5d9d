// What stands behind an emulated cloud's machines. Here, the local cloud's.
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { begin } from '../../../plugins/local/host/call.ts'
import { thisHost } from '../../../plugins/local/host/identity.ts'
import { DISKS_IN_MACHINE, disksFolder } from '../../../plugins/local/machines/devices.ts'
import { ensureDisk } from '../../../plugins/local/machines/disk.ts'
import { startMachine } from '../../../plugins/local/machines/start.ts'
import type { Site } from '../../../plugins/local/site.ts'
import type { Iaas, Network, Owner } from '../../../plugins/sdk/index.ts'
import { processesOf, signal } from '../local/lab.ts'

export type Ground = { iaas: Iaas; site: Site; owner: Owner }

type Plug = { machine: string; volume: string; device: string }

/** Ids are the local cloud's. */
export type Hardware = {
  boot(machine: { id: string; network: Network; address: string; userData: string }): Promise<void>
  halt(machine: string): Promise<void>
  plug(plug: Plug): Promise<void>
  /** The machine may be gone. */
  unplug(plug: Plug): Promise<void>
}

/** A path of a machine's, as this computer reaches it. */
export function inMachine(machine: string, path: string) {
  if (dirname(path) === DISKS_IN_MACHINE) return join(disksFolder(machine), basename(path))
  const init = processesOf(machine).find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 's6-svscan\n')
  return init && `/proc/${init}/root${path}`
}

export function namespaces({ iaas, site, owner }: Ground): Hardware {
  return {
    boot: ({ id, network, address, userData }) =>
      site.machines.locked(id, begin(signal), async (call) => {
        const image = await iaas.catalog.resolveImage('debian-12', signal)
        const kind = { name: `m${id}`, type: 'large', zone: network.zones[0], image }
        const record = await site.machines.write({
          id,
          owner,
          host: await thisHost(),
          network: network.id,
          address,
          ...kind,
        })
        await ensureDisk(site.machines.path(id, 'disk'), userData)
        await startMachine(site, record, await site.networks.require(network.id), call)
      }),

    halt: (id) => iaas.machines.remove({ id, owner }, signal),

    async plug({ machine, volume, device }) {
      const attached = await iaas.volumes.attach(volume, machine, signal)
      const link = inMachine(machine, device)
      mkdirSync(dirname(link), { recursive: true })
      symlinkSync(dirname(device) === DISKS_IN_MACHINE ? basename(attached.device) : attached.device, link)
    },

    async unplug({ machine, volume, device }) {
      const link = inMachine(machine, device)
      if (link) rmSync(link, { force: true })
      await iaas.volumes.detach(volume, machine, signal)
    },
  }
}
