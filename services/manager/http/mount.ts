import { Readable } from 'node:stream'
import type { FastifyInstance, FastifyRequest } from 'fastify'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import { reasonToIdle } from '../../engine/standing.ts'
import { authorize, type Caller, callerOf } from '../access/guard.ts'
import type { Manager } from '../manager.ts'
import { audited, isAudited, record } from './audited.ts'
import { checked, type Route } from './route.ts'

declare module 'fastify' {
  interface FastifyRequest {
    caller: Caller
  }
}

const NOBODY: Caller = { user: '', tenant: '', roles: new Map(), isSysAdmin: false }

async function admit(manager: Manager, route: Route, request: FastifyRequest): Promise<Caller> {
  if (route.access === 'anyone') return NOBODY
  const caller = callerOf(await manager.authenticator.authenticate(request.headers, request.ip), request.headers.tenant)
  try {
    authorize(caller, route.access, Object(request.params).id)
  } catch (refusal) {
    if (isAudited(route)) await record(manager.engine, { route, request, caller }, 403)
    throw refusal
  }
  return caller
}

export async function refuseIfIdle({ store }: Engine): Promise<void> {
  const reason = await reasonToIdle(store)
  if (reason) throw new Refusal('illegal_action_error', reason)
}

/** The one way in which a route is served: guarded before its body is read, then validated, then audited. */
export function mount(app: FastifyInstance, manager: Manager, route: Route): void {
  const { engine } = manager
  app.route({
    method: route.method,
    url: route.url,
    async onRequest(request) {
      request.caller = await admit(manager, route, request)
    },
    async handler(request, reply) {
      const { caller } = request
      const params = route.params && checked(route.params, request.params)
      const query = route.query && checked(route.query, request.query)
      const body = route.body && checked(route.body, request.body ?? {})
      if (isAudited(route) && !route.isHarmless) await refuseIfIdle(engine)
      const work = (): Promise<unknown> =>
        route.handle({ manager, engine, caller, params, query, body, request, reply })
      const result = await (isAudited(route) ? audited(engine, { route, request, caller, body }, work) : work())

      reply.code(route.status ?? 200).header('cache-control', 'no-store')
      if (route.mediaType) reply.type(route.mediaType)
      if (!route.stream) return result
      const items = result as AsyncIterable<unknown>
      if (route.stream === 'bytes')
        return reply.type('application/octet-stream').send(Readable.from(items, { objectMode: false }))

      async function* lines(): AsyncIterable<string> {
        for await (const item of items) {
          // A stream can outlast the right to read it.
          await admit(manager, route, request)
          yield `${JSON.stringify(item)}\n`
        }
      }
      // The second header keeps nginx from holding lines back.
      reply.type('application/x-ndjson').header('x-accel-buffering', 'no')
      return reply.send(Readable.from(lines(), { objectMode: false }))
    },
  })
}
