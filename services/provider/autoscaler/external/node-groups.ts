import type { Context } from '../../context.ts'
import { isWanted } from '../../ledger/orders.ts'
import { MACHINE_FINALIZER } from '../../names.ts'
import { boundsOf, type Machine, nodeOf } from '../../nodes/fleet.ts'
import { discard } from '../../nodes/removal.ts'
import { groupBy } from '../../runtime/collections.ts'
import { circumstancesIn, reasonToKeepAiling } from '../blockers.ts'
import type { Autoscaler } from '../index.ts'
import { Market } from '../packing/market.ts'
import { type Template, templateId } from '../snapshot.ts'
import { instanceIdsOf } from './messages.ts'
import { HookError } from './server.ts'

/** All of a group's nodes have to be alike, so each offering of a pool is one. They share the pool's bounds. */
export type NodeGroup = { template: Template; machines: Machine[]; size: number; minSize: number; maxSize: number }

export type NodeName = { providerID: string; name: string }

const REASON = 'at the request of Cluster Autoscaler'

/** The pools as Cluster Autoscaler sees them. A change returns once the ledger or the Node has it. */
export class NodeGroups {
  readonly #context: Context
  readonly #autoscaler: Autoscaler
  /** The UIDs of Nodes whose deletion the watch may not have shown yet. */
  readonly #deleted = new Set<string>()

  constructor(context: Context, autoscaler: Autoscaler) {
    this.#context = context
    this.#autoscaler = autoscaler
    context.cluster.nodes.subscribe(({ uid }, { after }) => after || this.#deleted.delete(uid))
  }

  all(): NodeGroup[] {
    const { ledger } = this.#context
    ledger.assertCurrent()
    const templates = groupBy(this.#autoscaler.surveyor.catalogue.templates().values(), ({ pool }) => pool)
    return ledger.all('pool').flatMap((pool) => {
      const machines = ledger.children('machine', pool.key)
      const total = this.#sizeOf(machines)
      const byKind = groupBy(machines, ({ spec }) => templateId(pool.name, spec))
      const { min, max } = boundsOf(pool)
      return (templates.get(pool.name) ?? []).map((template) => {
        const own = byKind.get(template.id) ?? []
        const size = this.#sizeOf(own)
        const minSize = Math.max(0, size - Math.max(0, total - min))
        return { template, machines: own, size, minSize, maxSize: size + Math.max(0, max - total) }
      })
    })
  }

  named(id: string): NodeGroup {
    const group = this.all().find(({ template }) => template.id === id)
    if (!group) throw new HookError('NOT_FOUND', `There is no node group ${id}.`)
    return group
  }

  of(node: NodeName): NodeGroup | undefined {
    return this.all().find(({ machines }) => machines.some((machine) => isNamed(machine, node)))
  }

  isLeaving(machine: Machine): boolean {
    const node = nodeOf(machine, this.#context.cluster)
    return node !== undefined && (this.#deleted.has(node.uid) || (node.deletedAt ?? node.removal) !== undefined)
  }

  increase(id: string, delta: number): Promise<void> {
    const { buyer, surveyor } = this.#autoscaler
    return buyer.inTurn(async () => {
      const { template } = this.named(id)
      if (delta <= 0) throw new HookError('INVALID_ARGUMENT', `An increase has to be above zero, not ${delta}.`)
      const market = new Market(surveyor.survey())
      for (let taken = 0; taken < delta; taken++) {
        const obstacle = market.obstacleTo(template)
        if (obstacle) throw new HookError('RESOURCE_EXHAUSTED', `${delta} more are refused: ${obstacle}.`)
        market.take(template)
      }
      await buyer.buy(Array.from({ length: delta }, () => ({ template, reason: REASON })))
    })
  }

  /** Cancels requests that the cloud has not met, and no others. */
  async decrease(id: string, delta: number): Promise<void> {
    const unmet = this.named(id).machines.filter((machine) => !machine.state && machine.phase !== 'deleting')
    if (delta >= 0) throw new HookError('INVALID_ARGUMENT', `A decrease has to be below zero, not ${delta}.`)
    if (-delta > unmet.length)
      throw new HookError('FAILED_PRECONDITION', `Only ${unmet.length} machines of ${id} are yet to be made.`)
    for (const machine of unmet.slice(delta)) await discard(machine, REASON, this.#context)
  }

  /** A Node is deleted, so that it leaves its balancers and its volumes are detached before its machine goes. */
  async delete(id: string, nodes: NodeName[]): Promise<void> {
    const { cluster, kube } = this.#context
    const { machines, size, minSize } = this.named(id)
    const doomed = new Set<Machine>()
    for (const node of nodes) {
      const machine = machines.find((one) => isNamed(one, node))
      if (!machine) throw new HookError('INVALID_ARGUMENT', `${node.name || node.providerID} is not in ${id}.`)
      const joined = nodeOf(machine, cluster)
      // Cluster Autoscaler takes a node with no pods for empty, whatever is on its disk.
      const reason = joined && reasonToKeepAiling(joined, cluster.podsOn(joined.name), circumstancesIn(this.#context))
      if (reason) throw new HookError('FAILED_PRECONDITION', `${machine.name} stays, because ${reason}.`)
      doomed.add(machine)
    }
    const working = [...doomed].filter((machine) => isWanted(machine) && nodeOf(machine, cluster)?.ready === 'True')
    if (size - this.#sizeOf(working) < minSize)
      throw new HookError('FAILED_PRECONDITION', `${id} would take its pool below its min.`)
    for (const machine of doomed) {
      const node = nodeOf(machine, cluster)
      if (!node?.finalizers.includes(MACHINE_FINALIZER)) await discard(machine, REASON, this.#context)
      else {
        await kube.deleteAnyVersion(node)
        this.#deleted.add(node.uid)
      }
    }
  }

  #sizeOf(machines: Machine[]): number {
    const isCounted = (machine: Machine): boolean =>
      (isWanted(machine) || machine.phase === 'failed') && !this.isLeaving(machine)
    return machines.filter(isCounted).length
  }
}

function isNamed(machine: Machine, { providerID, name }: NodeName): boolean {
  return providerID ? instanceIdsOf(machine).includes(providerID) : machine.name === name
}
