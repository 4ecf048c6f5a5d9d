// A cluster and a ledger as the planners meet them, filled by hand.
import { pino } from 'pino'
import { planScaleUp } from '../../../services/provider/autoscaler/plan-scale-up.ts'
import { Surveyor } from '../../../services/provider/autoscaler/surveyor.ts'
import { LedgerMirror } from '../../../services/provider/ledger/mirror.ts'
import { ClusterView } from '../../../services/provider/model/cluster.ts'
import { NODE } from '../../../services/provider/model/node.ts'
import { DAEMON_SET, POD } from '../../../services/provider/model/workloads.ts'
import { labelsFor } from '../../../services/provider/nodes/fleet.ts'
import { offering } from '../../support/memory-ledger.ts'
import { ManualClock } from '../../support/provider-clocks.ts'

export const silent = pino({ level: 'silent' })

export const UNSCHEDULABLE = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] }

/** A ReplicaSet's pod: unschedulable, unless it has a `nodeName`. */
export function podOf(name: string, { cpu = '100m', metadata = {}, status = {}, ...spec } = {}) {
  const ownerReferences = [{ controller: true, kind: 'ReplicaSet', uid: 'set' }]
  return POD.trim({
    metadata: { name, namespace: 'default', uid: name, ownerReferences, ...metadata },
    spec: { containers: [{ resources: { requests: { cpu } } }], ...spec },
    status: { ...(!spec.nodeName && UNSCHEDULABLE), ...status },
  })
}

export function nodeOf(name: string, { cpu = '1', room = {}, ready = 'True', since, metadata = {}, ...spec } = {}) {
  const conditions = [{ type: 'Ready', status: ready, lastTransitionTime: since && new Date(since).toISOString() }]
  return NODE.trim({
    metadata: { name, uid: name, ...metadata, labels: { 'kubernetes.io/hostname': name, ...metadata.labels } },
    spec: { providerID: `test://${name}`, ...spec },
    status: { allocatable: { cpu, memory: '1Gi', pods: '110', ...room }, conditions },
  })
}

export class Scene {
  readonly clock = new ManualClock()
  readonly cluster = new ClusterView()
  readonly ledger = new LedgerMirror({ clock: this.clock, log: silent })
  readonly surveyor = new Surveyor(this)
  /** The first, which is named `workers`. */
  readonly pool
  #bought = 0

  constructor(pool = {}, cluster = {}) {
    this.ledger.rows.put({ kind: 'cluster', key: 'cluster', phase: 'ready', spec: cluster })
    this.pool = this.addPool('workers', pool)
  }

  addPool(name: string, { offerings = [offering('small', 1)], network = 'network', ...given } = {}) {
    const spec = { min: 0, max: 100, labels: {}, taints: [], ...given }
    const pool = { kind: 'pool', key: name, name, parent: network, phase: 'ready', spec, state: { offerings } }
    this.ledger.rows.put(pool)
    return pool
  }

  /** A machine on its way. */
  machine(name: string, { pool = this.pool, offered = pool.state.offerings[0], purpose, ...row } = {}) {
    const { type, zone, spot } = offered
    const createdAt = new Date(this.clock.now()).toISOString()
    const spec = { type, zone, spot, purpose }
    const machine = {
      kind: 'machine',
      key: name,
      name,
      parent: pool.key,
      phase: 'pending',
      state: null,
      spec,
      createdAt,
      ...row,
    }
    this.ledger.rows.put(machine)
    return machine
  }

  /** A machine that has joined. */
  node(name: string, { pool = this.pool, offered = pool.state.offerings[0], purpose, ...options } = {}) {
    this.machine(name, { pool, offered, purpose, phase: 'ready', state: { providerId: `test://${name}` } })
    const { cpuMillis, memoryBytes } = offered.allocatable
    const metadata = { ...options.metadata, labels: labelsFor(pool, offered) }
    const room = { memory: `${memoryBytes}`, ...options.room }
    this.cluster.nodes.put(nodeOf(name, { cpu: `${cpuMillis}m`, ...options, room, metadata }))
  }

  /** They have the label `app: name`. */
  pods(name: string, count: number, { metadata = {}, ...options } = {}) {
    for (let index = 0; index < count; index++) {
      const own = `${name}-${options.nodeName ?? 'new'}-${index}`
      this.cluster.pods.put(podOf(own, { ...options, metadata: { labels: { app: name }, ...metadata } }))
    }
  }

  daemonSet(name: string, spec = { containers: [] }) {
    this.cluster.daemonSets.put(DAEMON_SET.trim({ metadata: { name, uid: name }, spec: { template: { spec } } }))
  }

  survey() {
    return this.surveyor.survey()
  }

  plan() {
    const snapshot = this.survey()
    const plan = planScaleUp(snapshot)
    this.surveyor.refusals.noteSeating(snapshot, plan.seating, this.clock.now())
    return plan
  }

  /** Has a machine that was bought join. */
  join({ name, parent, spec }, options = {}) {
    const pool = this.ledger.get('pool', parent)
    const offered = pool.state.offerings.find(({ type, zone }) => type === spec.type && zone === spec.zone)
    this.node(name, { pool, offered, purpose: spec.purpose, since: this.clock.now(), ...options })
  }

  /** A field of each offering that would be bought. */
  wouldBuy(field: string) {
    return this.plan().purchases.map(({ template }) => template.offering[field])
  }

  /** Plans, and puts the purchases in the ledger. */
  buy() {
    const { purchases } = this.plan()
    return purchases.map(({ template, seats }) => {
      const [pool, offered] = [this.ledger.named('pool', template.pool), template.offering]
      return this.machine(`bought-${this.#bought++}`, { pool, offered, purpose: { seats, replaces: [] } })
    })
  }
}

export const annotated = (key: string, value: string) => ({ metadata: { annotations: { [key]: value } } })

/** A volume whose data is on one node. */
export const heldBy = (node: string) => ({
  name: 'precious',
  nodeAffinity: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [node] }] }],
})

/** Circumstances in which nothing holds a node back. */
export const CALM = { hostVolumes: [], budgetsIn: () => [], now: Date.parse('2030-01-01T12:00:00Z') }
