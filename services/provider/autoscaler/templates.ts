import type { V1Toleration } from '@kubernetes/client-node'
import type { Offering } from '../../../plugins/sdk/index.ts'
import { type Amounts, larger } from '../model/quantity.ts'
import type { Shape } from '../model/shape.ts'
import type { DaemonSet, Pod } from '../model/workloads.ts'
import { HOSTNAME_LABEL } from '../names.ts'
import { labelsFor, type Pool } from '../nodes/fleet.ts'
import { attracts, DISK_SLOTS, emptyHost, withPods } from './host.ts'
import { type Template, templateId } from './snapshot.ts'

/** A DaemonSet's pods as they really are: admission, such as a LimitRange, can add requests that its template lacks. */
export function daemonShapes(daemonSets: DaemonSet[], pods: Pod[]): Shape[] {
  const admitted = new Map<string, { requests: Amounts; tolerations: V1Toleration[] }>()
  for (const { controller, shape } of pods) if (controller?.kind === 'DaemonSet') admitted.set(controller.uid, shape)
  return daemonSets.map(({ uid, shape }) => {
    const { requests, tolerations } = admitted.get(uid) ?? shape
    return { ...shape, requests: larger(shape.requests, requests), tolerations }
  })
}

/** `measured` is what a real Node of this kind offers. Where that differs from the promise, it is the truth. */
export function templateOf(pool: Pool, offering: Offering, daemons: Shape[], measured: Amounts = {}): Template {
  const id = templateId(pool.name, offering)
  const { architecture, maxVolumes, allocatable } = offering
  const labels = {
    ...labelsFor(pool, offering),
    [HOSTNAME_LABEL]: id,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': architecture,
    'beta.kubernetes.io/os': 'linux',
    'beta.kubernetes.io/arch': architecture,
  }
  const bare = emptyHost(id, labels, pool.spec.taints, {
    cpu: allocatable.cpuMillis,
    memory: allocatable.memoryBytes,
    pods: allocatable.pods,
    // An offering does not state its disk. A pod that asks for too much of it is caught as a refusal.
    'ephemeral-storage': Number.POSITIVE_INFINITY,
    [DISK_SLOTS]: maxVolumes,
    ...measured,
  })
  const residents = daemons.filter((daemon) => attracts(bare, daemon))
  return { id, pool: pool.name, offering, host: withPods(bare, residents) }
}
