import multipart from '@fastify/multipart'
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import { Refusal } from '../engine/refusal.ts'
import { asksForPage, sendPage, serveConsole } from './console.ts'
import { answerTo } from './http/failures.ts'
import { MOST_JSON_BYTES, parseJson } from './http/json-body.ts'
import { mount } from './http/mount.ts'
import type { Manager } from './manager.ts'
import { ROUTES } from './routes/index.ts'

/** Routes are validated by their zod schemas. Naming a compiler keeps Fastify from loading its own two. */
const noCompiler = (): never => {
  throw new Error('A route has a JSON Schema. Give it a zod schema instead.')
}

/** `trustProxy` has a client's address read from X-Forwarded-For, as the nearest proxy wrote it. */
export async function createApp(manager: Manager, { trustProxy }: { trustProxy: boolean }): Promise<FastifyInstance> {
  function refuse(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
    const { status, body } = answerTo(error)
    if (status === 500)
      manager.engine.log.error(
        { err: error, method: request.method, route: request.routeOptions.url },
        'A request failed',
      )
    if (status === 429) reply.header('retry-after', body.details?.retry_after)
    void reply.code(status).type('application/json').send(body)
  }

  const app = Fastify({
    bodyLimit: MOST_JSON_BYTES,
    trustProxy: trustProxy ? (_address, hop) => hop === 0 : false,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024, ignoreTrailingSlash: true },
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
    frameworkErrors: refuse,
  })
  app.decorateRequest('caller')
  app.setErrorHandler(refuse)
  app.setNotFoundHandler((request, reply) => {
    if (asksForPage(request)) return sendPage(reply)
    const { method, url } = request
    throw new Refusal(
      'not_found_error',
      `${method} ${url.replace(/\?.*/s, '')} was not found. /openapi.json lists what there is.`,
    )
  })
  app.addHook('onRequest', ({ url }, _reply, done) =>
    // PostgreSQL's text cannot hold one.
    done(url.includes('%00') ? new Refusal('bad_parameters_error', 'The URL has a NUL character.') : undefined),
  )

  app.addHook('onResponse', (_request, { statusCode: status }, done) => {
    manager.engine.metrics.requests.inc({ status })
    done()
  })

  await serveConsole(app)
  app.removeAllContentTypeParsers()
  await app.register(async (json) => {
    // Cloudify's client says that it sends JSON even when it sends nothing.
    json.addContentTypeParser(
      'application/json',
      { parseAs: 'string' },
      async (_request: FastifyRequest, text: string) => (text === '' ? undefined : parseJson(text, 'body')),
    )
    for (const route of ROUTES) if (!route.upload) mount(json, manager, route)
  })
  await app.register(async (uploads) => {
    await uploads.register(multipart)
    uploads.addContentTypeParser('*', (_request, _payload, done) => done(null))
    for (const route of ROUTES) if (route.upload) mount(uploads, manager, route)
  })
  await app.ready()
  return app
}
