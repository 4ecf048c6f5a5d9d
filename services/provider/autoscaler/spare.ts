import { type Amounts, plus } from '../model/quantity.ts'
import { asBadge, asShape, shapeOf } from '../model/shape.ts'
import { POOL_LABEL } from '../names.ts'
import type { Pool } from '../nodes/fleet.ts'
import { NONE_REFUSED } from './groups.ts'
import { bulkOf, type Group, type Template } from './snapshot.ts'

const NOBODY = asBadge({ namespace: '', labels: {} })

/** A pool's spare room, as pods that exist only in the plans. Real pods get the room at once, with no preemption. */
export function spareOf({ name, spec: { spare, taints } }: Pool, templates: Template[]): Group | undefined {
  if (!spare?.count) return undefined
  const [smallest] = templates
    .filter(({ pool }) => pool === name)
    .map(({ host }) => host.residents.reduce((free, { shape }) => plus(free, shape.requests, -1), host.allocatable))
    .sort((a, b) => bulkOf(a) - bulkOf(b))
  if (!smallest) return undefined
  const { cpuMillis = smallest.cpu ?? 0, memoryBytes = smallest.memory ?? 0 } = spare.size ?? {}
  const requests: Amounts = { cpu: cpuMillis, memory: memoryBytes, pods: 1 }
  const tolerations = taints.map(({ key }) => ({ key, operator: 'Exists' }))
  const shape = asShape({
    ...shapeOf(NOBODY, { containers: [], nodeSelector: { [POOL_LABEL]: name }, tolerations }),
    requests,
  })
  return { id: `spare/${name}`, shape, badge: NOBODY, count: spare.count, pods: [], refused: NONE_REFUSED }
}
