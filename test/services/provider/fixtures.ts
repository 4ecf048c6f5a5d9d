// A cluster and a ledger as the planners meet them, filled by hand.
import { pino } from 'pino'
import { survey } from '../../../services/provider/autoscaler/survey.ts'
import { LedgerMirror } from '../../../services/provider/ledger/mirror.ts'
import { ClusterView } from '../../../services/provider/model/cluster.ts'
import { NODE } from '../../../services/provider/model/node.ts'
import { POD } from '../../../services/provider/model/workloads.ts'
import { labelsFor } from '../../../services/provider/nodes/fleet.ts'
import { offering } from '../../support/memory-ledger.ts'
import { ManualClock } from '../../support/provider-clocks.ts'

export const silent = pino({ level: 'silent' })

const UNSCHEDULABLE = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] }

/** A ReplicaSet's pod: unschedulable, unless it has a `nodeName`. */
export function podOf(name: string, { cpu = '100m', metadata = {}, ...spec } = {}) {
  const ownerReferences = [{ controller: true, kind: 'ReplicaSet', uid: 'set' }]
  return POD.trim({
    metadata: { name, namespace: 'default', uid: name, ownerReferences, ...metadata },
    spec: { containers: [{ resources: { requests: { cpu } } }], ...spec },
    status: spec.nodeName ? {} : UNSCHEDULABLE,
  })
}

export function nodeOf(name: string, { cpu = '1', ready = 'True', metadata = {}, ...spec } = {}) {
  return NODE.trim({
    metadata: { name, uid: name, ...metadata, labels: { 'kubernetes.io/hostname': name, ...metadata.labels } },
    spec: { providerID: `test://${name}`, ...spec },
    status: { allocatable: { cpu, memory: '1Gi', pods: '110' }, conditions: [{ type: 'Ready', status: ready }] },
  })
}

export class Scene {
  readonly clock = new ManualClock()
  readonly cluster = new ClusterView()
  readonly ledger = new LedgerMirror({ clock: this.clock, log: silent })
  readonly pool

  constructor({ offerings = [offering('small', 1)], ...spec } = {}) {
    const pool = { kind: 'pool', key: 'pool', name: 'workers', phase: 'ready', state: { offerings } }
    this.pool = { ...pool, spec: { min: 0, max: 100, labels: {}, taints: [], ...spec } }
    this.ledger.rows.put(this.pool)
  }

  /** A machine on its way. */
  machine(name: string, { type, zone } = this.pool.state.offerings[0], phase = 'pending') {
    const createdAt = new Date(this.clock.now()).toISOString()
    const machine = { kind: 'machine', key: name, name, parent: 'pool', phase, spec: { type, zone }, createdAt }
    this.ledger.rows.put(machine)
    return machine
  }

  /** A machine that has joined. */
  node(name: string, { offered = this.pool.state.offerings[0], ...options } = {}) {
    this.machine(name, offered, 'ready')
    const metadata = { ...options.metadata, labels: labelsFor(this.pool, offered) }
    this.cluster.nodes.put(nodeOf(name, { cpu: `${offered.allocatable.cpuMillis}m`, ...options, metadata }))
  }

  pods(name: string, count: number, options = {}) {
    for (let index = 0; index < count; index++) this.cluster.pods.put(podOf(`${name}-${index}`, options))
  }

  survey() {
    return survey(this)
  }
}
