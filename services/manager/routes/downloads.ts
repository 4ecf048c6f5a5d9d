import { z } from 'zod'
import { byId } from '../../client/schemas/common.ts'
import { blobs } from '../../store/index.ts'
import { type Call, type Route, route } from '../http/route.ts'

/** Serves an archive exactly as it was uploaded. */
export function downloadRoute(
  url: string,
  summary: string,
  find: (call: Call<{ id: string }>) => Promise<{ id: string; digest: string }>,
): Route {
  return route({
    method: 'GET',
    url,
    summary,
    access: 'viewer',
    params: byId,
    reply: z.instanceof(Buffer),
    stream: 'bytes',
    async handle(call) {
      const { sql } = call.engine.store
      const { id, digest } = await find(call)
      call.reply.headers({
        'content-length': await blobs.sizeOf(sql, digest),
        'content-disposition': `attachment; filename=${id}.archive`,
      })
      return blobs.read(sql, digest)
    },
  })
}
