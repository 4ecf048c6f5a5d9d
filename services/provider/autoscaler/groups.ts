import { digestOf } from '../model/interner.ts'
import type { Badge, Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import { groupBy, remember } from '../runtime/collections.ts'
import type { Resident } from './host.ts'
import type { Group } from './snapshot.ts'

export const NONE_REFUSED: ReadonlySet<string> = new Set()

/** What a pod's group has in common with every group that the pod could be in, whichever labels are telling. */
export function kinOf({ shape, badge }: Resident): string {
  return `${badge.namespace}/${shape.id}`
}

export function kinInId(groupId: string): string {
  return groupId.slice(0, groupId.lastIndexOf('/'))
}

/** The label keys that the shapes' rules look at. */
export function labelsToldBy(shapes: Iterable<Shape>): Set<string> {
  const keys = new Set<string>()
  for (const { attractions, repulsions, spreads } of shapes) {
    for (const { selector } of [...attractions, ...repulsions, ...spreads]) {
      for (const key in selector?.matchLabels) keys.add(key)
      for (const { key } of selector?.matchExpressions ?? []) keys.add(key)
    }
  }
  return keys
}

/** Sorts pods into groups. Other labels than the telling ones are passed over, or each pod of a Job would stand alone. */
export class Grouper {
  readonly #telling: ReadonlySet<string>
  readonly #ids = new Map<Badge, Map<Shape, string>>()

  constructor(telling: ReadonlySet<string>) {
    this.#telling = telling
  }

  /** The same in any process, since the ledger keeps it. */
  idOf({ badge, shape }: Resident): string {
    const ofBadge = remember(this.#ids, badge, () => new Map())
    return remember(ofBadge, shape, () => {
      const told = Object.entries(badge.labels).filter(([key]) => this.#telling.has(key))
      return `${kinOf({ shape, badge })}/${digestOf(JSON.stringify(told)).slice(0, 6)}`
    })
  }

  group(pods: Pod[]): Group[] {
    return [...groupBy(pods, (pod) => this.idOf(pod))].map(([id, members]) => {
      const [{ shape, badge }] = members as [Pod]
      return { id, shape, badge, count: members.length, pods: members, refused: NONE_REFUSED, puzzling: shape.opaque }
    })
  }
}
