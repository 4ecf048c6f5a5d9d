import { z } from 'zod'
import { poll } from '../../kit/poll.ts'
import { PluginError, type ResourceKey } from '../../sdk/index.ts'
import { ifConflict, ifGone } from '../api/errors.ts'
import type { Server } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { Owned } from '../owned.ts'
import { nameOf } from '../ownership.ts'
import { addressOf, isStopped, WAKERS } from './describe.ts'

const NO_ROOM = /No valid host|Exceeded maximum number of retries|quota|exceeds|No more IP|fixed IP/i

const Statuses = z.array(z.object({ status: z.string().optional() }))

/** Nova's servers, by key, and the waits for what Nova does to them. */
export class Fleet {
  readonly owned: Owned<Server>
  readonly #cloud: Cloud

  constructor(cloud: Cloud) {
    const { servers, delayMs } = cloud
    this.#cloud = cloud
    this.owned = new Owned(
      'machine',
      {
        list: ({ deployment }, signal) => servers.survey({ tags: nameOf(deployment) }, signal),
        get: (id, signal) => servers.get(id, signal),
      },
      delayMs,
    )
  }

  /** Waits for a server to be built, or starts one that has stopped. One that could not be built is removed. */
  async run(key: ResourceKey, first: Server, signal: AbortSignal): Promise<Server> {
    const { id } = first
    const waker = WAKERS[first.status]
    if (waker) await this.#act(id, waker, signal)
    const server = isSettled(first)
      ? first
      : await poll(`the server ${id} to start`, this.#cloud.patience(signal), async () => {
          const server = await this.owned.find({ ...key, cloudId: id }, signal)
          if (!server) throw new PluginError('transient', `The server ${id} was deleted while it started.`)
          return isSettled(server) && server
        })
    if (!isStopped(server)) return server

    // A list may show the status without the fault.
    const told = server.fault ?? (await this.#cloud.servers.get(id, signal))?.fault
    const fault = told?.message ?? `It is ${server.status}.`
    if (key.cloudId || server['OS-SRV-USG:launched_at']) {
      throw new PluginError('transient', `The server ${id} does not run. ${fault}`)
    }
    await this.destroy(key, id, signal)
    throw new PluginError(NO_ROOM.test(fault) ? 'capacity' : 'transient', `Nova could not build the server. ${fault}`)
  }

  async destroy(key: ResourceKey, id: string, signal: AbortSignal): Promise<void> {
    await this.#cloud.servers.delete(id, signal)
    await poll(`the server ${id} to be deleted`, this.#cloud.patience(signal), async () => {
      const server = await this.owned.find({ ...key, cloudId: id }, signal)
      // A cloud may keep what is deleted for a while, and with it the port and the volumes.
      if (server?.status === 'SOFT_DELETED') await this.#act(id, 'forceDelete', signal).catch(ifGone(id))
      return server === undefined || server.status === 'DELETED'
    })
  }

  /** A filtered list silently leaves out the servers of a cell that is down. Only the plain one tells of them. */
  async requireEveryCell(signal: AbortSignal): Promise<void> {
    const servers = await this.#cloud.nova.read({ method: 'GET', path: 'servers' }, 'servers', Statuses, signal)
    if (servers.some(({ status }) => status === 'UNKNOWN')) {
      throw new PluginError('transient', 'A cell of Nova is down, so it cannot tell which servers there are.')
    }
  }

  /** A conflict means that another call has done the same. */
  async #act(id: string, action: string, signal: AbortSignal): Promise<void> {
    await this.#cloud.servers.act(id, 'action', { [action]: null }, signal).catch(ifConflict)
  }
}

/** Nova can call a server active before it knows its address. */
function isSettled(server: Server): boolean {
  if (server.status === 'ACTIVE') return addressOf(server, 'fixed') !== undefined
  return server.status !== 'BUILD' && !(server.status in WAKERS)
}
