// Octavia carries out one change of a balancer at a time, and refuses any other while it is PENDING.
import { readUntil } from '../../kit/poll.ts'
import { PluginError } from '../../sdk/index.ts'
import { hasStatus, ifConflict, isConflict } from '../api/errors.ts'
import type { Balancer } from '../api/models.ts'
import type { Cloud } from '../cloud.ts'
import { changesFor, type Target } from './changes.ts'

/** A port takes three looks, and one more shows that it is done. The rest are for calls that get in each other's way. */
const MOST_LOOKS = 20

export async function atRest(cloud: Cloud, id: string, signal: AbortSignal): Promise<Balancer | undefined> {
  const balancer = await readUntil(
    `Octavia to finish with the load balancer ${id}`,
    cloud.patience(signal),
    () => cloud.balancers.get(id, signal),
    (seen) => !seen?.provisioning_status.startsWith('PENDING_'),
  )
  return balancer?.provisioning_status === 'DELETED' ? undefined : balancer
}

export async function converge(target: Target): Promise<void> {
  const { cloud, signal } = target
  const { id } = target.balancer
  const awaitActive = async (): Promise<Balancer> => {
    const balancer = await atRest(cloud, id, signal)
    if (balancer?.provisioning_status === 'ACTIVE') return balancer
    throw new PluginError('transient', `Octavia's load balancer ${id} is ${balancer?.provisioning_status ?? 'gone'}.`)
  }

  let problem = ''
  for (let look = 0; look < MOST_LOOKS; look++) {
    const balancer = await awaitActive()
    try {
      const changes = await changesFor({ ...target, balancer })
      if (changes.length === 0) return
      for (const { why, make } of changes) {
        problem = why
        await make()
        await awaitActive()
      }
    } catch (error) {
      if (!isConflict(error) && !hasStatus(error, 404)) throw error
    }
  }
  throw new PluginError('transient', `Octavia's load balancer ${id} does not settle: ${problem}.`)
}

export async function destroy(cloud: Cloud, id: string, signal: AbortSignal): Promise<void> {
  for (let look = 0; await atRest(cloud, id, signal); look++) {
    if (look === MOST_LOOKS) throw new PluginError('transient', `Octavia does not delete the load balancer ${id}.`)
    await cloud.balancers.delete(id, signal, { cascade: 'true' }).catch(ifConflict)
  }
}
