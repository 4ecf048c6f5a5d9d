import { z } from 'zod'
import { CLOUDIFY_API } from '../../client/paths.ts'
import { id, listOf } from '../../client/schemas/common.ts'
import { found } from '../../engine/refusal.ts'
import { labels } from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { type Route, route } from '../http/route.ts'

const names = listOf(z.string())

const whole = (items: string[]): z.infer<typeof names> => ({
  items,
  metadata: { pagination: { total: items.length, size: items.length, offset: 0 }, filtered: null },
})

export const labelRoutes: Route[] = (['blueprints', 'deployments'] as const).flatMap((table) => [
  route({
    method: 'GET',
    url: `${CLOUDIFY_API}/labels/${table}`,
    summary: `List the label keys of ${table}`,
    access: 'viewer',
    reply: names,
    async handle({ engine, caller }) {
      return whole([
        ...new Set((await labels.inUse(engine.store.sql, table, reachOf(caller))).map((label) => label.key)),
      ])
    },
  }),
  route({
    method: 'GET',
    url: `${CLOUDIFY_API}/labels/${table}/:key`,
    summary: `List a label's values on ${table}`,
    access: 'viewer',
    params: z.object({ key: id }),
    reply: names,
    async handle({ engine, caller, params }) {
      const used = await labels.inUse(engine.store.sql, table, reachOf(caller))
      const values = used.filter(({ key }) => key === params.key.toLowerCase()).map((label) => label.value)
      found(values[0], 'Label', params.key)
      return whole(values)
    },
  }),
])
