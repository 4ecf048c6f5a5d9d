// Stands in for the kubelets of a ledger's machines: they register, and their pods start and end at once.
import { setTimeout as sleep } from 'node:timers/promises'
import type { ControlPlane } from '../../support/control-plane.ts'
import type { MemoryLedger } from '../../support/memory-ledger.ts'

export const UNINITIALIZED = 'node.cloudprovider.kubernetes.io/uninitialized'

export class Kubelets {
  /** Whether a machine's kubelet starts at all. */
  boots = (_machine: object) => true
  readonly #call: ControlPlane['call']
  readonly #ledger: MemoryLedger
  readonly #registered = new Set<string>()

  constructor({ call }: ControlPlane, ledger: MemoryLedger) {
    this.#call = call
    this.#ledger = ledger
  }

  async run(signal: AbortSignal) {
    while (!signal.aborted) {
      const running = this.#ledger
        .live('machine')
        .filter((machine) => machine.state && !this.#ledger.mishaps.has(machine.key) && this.boots(machine))
      for (const machine of running) if (!this.#registered.has(machine.key)) await this.register(machine)
      for (const pod of (await this.#call('GET', '/api/v1/pods')).items) {
        if (running.some(({ name }) => name === pod.spec.nodeName)) await this.#tend(pod).catch(ifChanged)
      }
      await sleep(100)
    }
  }

  async register({ key, name, parent, spec, state }) {
    this.#registered.add(key)
    const { offerings } = this.#ledger.rows.get(parent).state
    const { allocatable, devices, maxVolumes, architecture } = offerings.find(({ type }) => type === spec.type)
    const room = {
      cpu: `${allocatable.cpuMillis}m`,
      memory: allocatable.memoryBytes,
      pods: allocatable.pods,
      ...devices,
    }
    const drivers = [{ name: 'csi.slipway.io', nodeID: name, allocatable: { count: maxVolumes } }]
    await this.#call('POST', '/apis/storage.k8s.io/v1/csinodes', { metadata: { name }, spec: { drivers } }).catch(
      ifChanged,
    )
    await this.#call('POST', '/api/v1/nodes', {
      metadata: {
        name,
        labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': architecture },
        annotations: {
          'alpha.kubernetes.io/provided-node-ip': state.privateAddress,
          'volumes.kubernetes.io/controller-managed-attach-detach': 'true',
        },
      },
      spec: { taints: [{ key: UNINITIALIZED, value: 'true', effect: 'NoSchedule' }] },
      status: { capacity: room, conditions: [readiness('True')], addresses: [{ type: 'Hostname', address: name }] },
    })
  }

  /** The machine is lost or stopped, and Kubernetes has noticed the silence. */
  async fail({ key, name }, mishap?: 'lost' | 'stopped' | 'unknown') {
    if (mishap) this.#ledger.mishaps.set(key, mishap)
    await this.#call('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions: [readiness('Unknown')] } })
  }

  async recover({ key, name }) {
    this.#ledger.mishaps.delete(key)
    await this.#call('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions: [readiness('True')] } })
  }

  async #tend({ metadata: { namespace, name, uid, deletionTimestamp }, status }) {
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`
    if (deletionTimestamp) await this.#call('DELETE', path, { gracePeriodSeconds: 0, preconditions: { uid } })
    else if (status.phase === 'Pending') {
      await this.#call('PATCH', `${path}/status`, { status: { phase: 'Running', conditions: [readiness('True')] } })
    }
  }
}

function readiness(status: string) {
  return { type: 'Ready', status, lastTransitionTime: new Date().toISOString() }
}

/** For a call that may lose a race with one of Kubernetes' controllers. */
export function ifChanged(error) {
  if (error.status !== 404 && error.status !== 409) throw error
}
