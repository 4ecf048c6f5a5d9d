import type { FastifyReply, FastifyRequest } from 'fastify'
import type { z } from 'zod'
import type { Engine } from '../../engine/engine.ts'
import { Refusal } from '../../engine/refusal.ts'
import { LinkedController } from '../../engine/signals.ts'
import type { Access, Caller } from '../access/guard.ts'
import type { Manager } from '../manager.ts'

export interface Call<Params = unknown, Query = unknown, Body = unknown> {
  readonly manager: Manager
  readonly engine: Engine
  readonly caller: Caller
  readonly params: Params
  readonly query: Query
  readonly body: Body
  readonly request: FastifyRequest
  readonly reply: FastifyReply
}

export interface Route<Params = unknown, Query = unknown, Body = unknown, Reply = unknown> {
  method: 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE'
  url: string
  /** Names it in the OpenAPI document and in the audit log. */
  summary: string
  access: Access
  /** Left out, it is audited unless it is a GET. */
  audited?: boolean
  /** It is served by a manager that only observes, though it is audited. */
  isHarmless?: boolean
  params?: z.ZodType<Params>
  query?: z.ZodType<Query>
  body?: z.ZodType<Body>
  /** Its body is a file, which it reads itself. A form has these fields as JSON in its part `params`. */
  upload?: { form?: z.ZodType }
  reply: z.ZodType<Reply>
  /** Of a reply that is text, and not JSON. */
  mediaType?: string
  status?: 201
  /** A stream is sent as it comes: `lines` of JSON, each a `reply`, or the `bytes` of a file. */
  stream?: 'lines' | 'bytes'
  handle(call: Call<Params, Query, Body>): Promise<NoInfer<Reply> | AsyncIterable<NoInfer<Reply>>>
}

/** Ties a handler's types to its route's schemas. */
export const route = <Params, Query, Body, Reply>(definition: Route<Params, Query, Body, Reply>): Route => definition

export const harmless = (routes: Route[]): Route[] => routes.map((one) => ({ ...one, isHarmless: true }))

const MOST_FAULTS_TOLD = 10

/** The messages name each field at fault, and never quote a value: it may be a secret. */
export function checked<Value>(schema: z.ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given)
  if (parsed.success) return parsed.data
  const faults = parsed.error.issues.slice(0, MOST_FAULTS_TOLD).map(({ path, message }) => {
    const why = message
      .replace(/^Invalid (input|option): /, '')
      .replace(/^expected \w+, received undefined$/, 'it is missing')
    return `${path.join('.') || 'body'}: ${why}.`
  })
  throw new Refusal('bad_parameters_error', faults.join('\n'))
}

/** Aborts when the client goes away, or the manager stops. */
export function signalOf({ manager: { closing }, reply }: Call): AbortSignal {
  const ended = new LinkedController(closing)
  if (reply.raw.closed) ended.abort()
  else reply.raw.once('close', () => ended.abort())
  return ended.signal
}
