import type { Bounds, PoolSpec, Resource } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { Refusal } from '../refusal.ts'
import { editLedger } from './edit.ts'
import { toResource } from './records.ts'

export type Rebounding = { pool: string; min?: number | undefined; max?: number | undefined }

/** Sets a pool's bounds. They stand through updates, until the blueprint's own change. */
export function setPoolBounds(engine: Engine, deployment: DeploymentRecord, asked: Rebounding): Promise<Resource> {
  return editLedger(engine, { deployment: deployment.uid }, async (edit) => {
    const pools = await resources.listLive(edit.tx, { deployment: deployment.uid, kind: 'pool' })
    const pool = pools.find(({ name }) => name === asked.pool)
    if (!pool) {
      const known = pools.map(({ name }) => name).join(', ') || 'none'
      throw new Refusal('not_found_error', `The pool '${asked.pool}' was not found. '${deployment.id}' has: ${known}.`)
    }
    if (pool.phase !== 'ready') {
      throw new Refusal('conflict_error', `The pool '${pool.name}' is ${pool.phase}. Let its workflow finish first.`)
    }
    const spec = pool.spec as PoolSpec
    const bounds: Bounds = { min: asked.min ?? spec.min, max: asked.max ?? spec.max }
    if (bounds.min > bounds.max) {
      throw new Refusal('bad_parameters_error', `A min of ${bounds.min} is above a max of ${bounds.max}. Change both.`)
    }
    const declared = spec.declared ?? { min: spec.min, max: spec.max }
    return toResource(await edit.update(pool, { spec: { ...spec, ...bounds, declared } }))
  })
}
