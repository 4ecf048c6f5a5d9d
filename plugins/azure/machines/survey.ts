import type { VirtualMachine, VirtualMachineInstanceView } from '@azure/arm-compute'
import type { NetworkInterface, PublicIPAddress } from '@azure/arm-network'
import { SharedReads } from '../../kit/shared-reads.ts'
import { together } from '../../kit/together.ts'
import type { Machine } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { everyItem } from '../arm/clients.ts'
import type { Collection, Tracked } from '../arm/collection.ts'
import { ifGone } from '../arm/errors.ts'
import { addressOf } from '../networks/routes.ts'
import { keyIn } from '../ownership.ts'
import { zoneName } from '../zones.ts'

type Status = Machine['status']

export type Sighting = { machine?: VirtualMachine; card?: NetworkInterface; address?: PublicIPAddress; status: Status }

/** Azure tells of a machine in four lists. Each is by canonical id. */
export type Survey = {
  machines: Map<string, VirtualMachine>
  cards: Map<string, NetworkInterface>
  addresses: Map<string, PublicIPAddress>
  statuses: Map<string, Status>
}

/** Reads machines from lists that all callers share. One is asked after by itself only when a list lacks it. */
export class Surveyor {
  readonly #account: Account
  readonly #statuses: SharedReads<null, Map<string, Status>>

  constructor(account: Account) {
    this.#account = account
    // Only the list for the whole subscription can tell whether machines are running.
    this.#statuses = new SharedReads(account.settings.poll_interval * 1000, async (_scope, abortSignal) => {
      const all = await everyItem(account.clients.compute.virtualMachines.listAll({ statusOnly: 'true', abortSignal }))
      const told = all.flatMap(({ id, instanceView }) => (instanceView ? [{ id, instanceView }] : []))
      return new Map(told.map(({ id, instanceView }) => [account.machines.canonical(id), statusOf(instanceView)]))
    })
  }

  async survey(group: string, signal: AbortSignal): Promise<Survey> {
    const account = this.#account
    const [machines, cards, addresses, statuses] = await together([
      account.machines.list(group, signal),
      account.interfaces.list(group, signal),
      account.publicIps.list(group, signal),
      this.#statuses.read(null, signal),
    ])
    return { machines, cards, addresses, statuses }
  }

  /** Undefined only when Azure, asked for this very machine, says that it is gone. */
  async sight(id: string, survey: Survey, signal: AbortSignal): Promise<Sighting | undefined> {
    const { machines, interfaces, publicIps } = this.#account
    const machine = await lookUp(machines, survey.machines, id, signal)
    const status = machine && (survey.statuses.get(id) ?? (await this.#askStatus(id, signal)))
    if (!machine || !status) return undefined
    const card = await lookUp(interfaces, survey.cards, machine.networkProfile?.networkInterfaces?.[0]?.id, signal)
    const address = await lookUp(publicIps, survey.addresses, card?.ipConfigurations?.[0]?.publicIPAddress?.id, signal)
    return { machine, card, address, status }
  }

  async #askStatus(id: string, abortSignal: AbortSignal): Promise<Status | undefined> {
    const { group, name } = this.#account.machines.parse(id)
    const view = await this.#account.clients.compute.virtualMachines
      .instanceView(group, name, { abortSignal })
      .catch(ifGone)
    return view && statusOf(view)
  }
}

export function describe(id: string, location: string, { machine, card, address, status }: Sighting): Machine {
  return {
    key: keyIn(machine ?? card ?? address),
    id,
    providerId: `azure://${id}`,
    status,
    type: machine?.hardwareProfile?.vmSize ?? '',
    zone: zoneName(location, (machine ?? address)?.zones?.[0]),
    region: location,
    privateAddress: addressOf(card),
    ...(address?.ipAddress && { publicAddress: address.ipAddress }),
  }
}

/** A machine whose host has not reported has no power state, and that is no reason to call it stopped. */
function statusOf({ statuses = [] }: VirtualMachineInstanceView): Status {
  const codes = statuses.map(({ code = '' }) => code)
  const power = codes.find((code) => code.startsWith('PowerState/'))
  const isOff = power ? /stop|deallocat|hibernat/.test(power) : codes.some((code) => code.includes('/failed'))
  return isOff ? 'stopped' : 'running'
}

async function lookUp<Model extends Tracked>(
  collection: Collection<Model>,
  listed: Map<string, Model>,
  id: string | undefined,
  signal: AbortSignal,
): Promise<Model | undefined> {
  return id === undefined ? undefined : (listed.get(collection.canonical(id)) ?? collection.get(id, signal))
}
