import type { Shape } from '../model/shape.ts'
import { type Host, roomFor, withPods } from './host.ts'
import type { IsRefused } from './refusals.ts'
import { type Group, hostsOf, type ServingNode, type Snapshot } from './snapshot.ts'

/** A planner's scratch copy of the cluster, onto which it places pods. */
export class Layout {
  /** The first entries match `#serving`, one for one. */
  readonly #hosts: Host[]
  readonly #serving: ServingNode[]

  private constructor(serving: ServingNode[], hosts: Host[]) {
    this.#serving = serving
    this.#hosts = hosts
  }

  static of(snapshot: Snapshot): Layout {
    return new Layout(snapshot.serving, hostsOf(snapshot))
  }

  get hosts(): readonly Host[] {
    return this.#hosts
  }

  /** A copy that lacks one serving node. */
  without(name: string): Layout {
    const serving = this.#serving.filter(({ host }) => host.name !== name)
    const hosts = this.#hosts.filter((host) => host.name !== name)
    return new Layout(serving, hosts)
  }

  /** Adds a machine that is yet to come. It takes no further pods. */
  add(host: Host): void {
    this.#hosts.push({ ...host, name: `${host.name}#${this.#hosts.length}` })
  }

  /** Puts pods on the first serving nodes with room, and returns how many are left over. */
  place(shape: Shape, count: number, accepts: (node: ServingNode) => boolean = () => true): number {
    let left = count
    for (const [index, node] of this.#serving.entries()) {
      const host = this.#hosts[index]
      if (left === 0 || !host) break
      const taken = accepts(node) ? Math.min(left, roomFor(shape, host, this.#hosts)) : 0
      if (taken > 0) this.#hosts[index] = withPods(host, Array<Shape>(taken).fill(shape))
      left -= taken
    }
    return left
  }

  /** Places pods that the scheduler has turned down, but may yet bind: room can be newer than its verdict. */
  placePending(group: Group, isRefused: IsRefused): number {
    // Where a rule is known only to the scheduler, its verdict on the nodes that it has had time to try stands.
    const mayTake = (node: ServingNode): boolean => !group.shape.opaque || node.fresh || node.workload.length === 0
    return this.place(group.shape, group.pods.length, (node) => mayTake(node) && !isRefused(group, node.template))
  }
}
