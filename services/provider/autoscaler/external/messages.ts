import { HOSTNAME_LABEL } from '../../names.ts'
import type { Machine } from '../../nodes/fleet.ts'
import { isSlots } from '../host.ts'
import type { Template } from '../snapshot.ts'

const OUT_OF_RESOURCES = 1
const OTHER_ERROR = 99
/** Cluster Autoscaler cannot be told that a disk's size is unknown. */
const ASSUMED_DISK_BYTES = 20 * 2 ** 30

/** A machine that its cloud has not named yet still needs an id, by which it can be deleted. */
export function instanceIdsOf({ key, state }: Machine): [string, ...string[]] {
  return state ? [state.providerId, `slipway://${key}`] : [`slipway://${key}`]
}

export function instanceOf(machine: Machine, isLeaving: boolean): object {
  const { phase, failure } = machine
  const [id] = instanceIdsOf(machine)
  if (isLeaving || phase === 'deleting' || phase === 'lost')
    return { id, status: { instanceState: 'instanceDeleting' } }
  if (phase === 'ready') return { id, status: { instanceState: 'instanceRunning' } }
  const errorInfo = phase === 'failed' &&
    failure && {
      errorCode: failure.kind,
      errorMessage: failure.message,
      instanceErrorClass: failure.kind === 'capacity' ? OUT_OF_RESOURCES : OTHER_ERROR,
    }
  return { id, status: { instanceState: 'instanceCreating', ...(errorInfo && { errorInfo }) } }
}

/** The Node that a group's next machine would be. Cluster Autoscaler adds the DaemonSets' pods itself. */
export function templateNodeOf({ pool, host }: Template): object {
  const name = `${pool.slice(0, 54)}-template`
  const amounts = Object.entries(host.allocatable)
    .filter(([resource]) => !isSlots(resource))
    .map(([resource, amount]) => [
      resource,
      { text: `${Number.isFinite(amount) ? amount : ASSUMED_DISK_BYTES}${resource === 'cpu' ? 'm' : ''}` },
    ])
  const room = Object.fromEntries(amounts)
  return {
    metadata: { name, labels: { ...host.labels, [HOSTNAME_LABEL]: name } },
    spec: { taints: host.taints },
    status: { capacity: room, allocatable: room, conditions: [{ type: 'Ready', status: 'True' }] },
  }
}
