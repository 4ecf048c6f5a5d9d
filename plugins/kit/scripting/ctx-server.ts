import { hash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as textOf } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { z } from 'zod'
import type { Json } from '../../sdk/index.ts'
import { CALLS } from './ctx-calls.ts'
import { commandOf, Errand, Stop } from './ctx-command.ts'
import { dumps, isTruthy, str } from './python-text.ts'
import type { Session } from './session.ts'

const LARGEST_REQUEST = 16 * 2 ** 20

type Door = (body: string, session: Session, response: ServerResponse) => Promise<unknown>

const messageOf = (error: unknown): string =>
  error instanceof z.ZodError ? z.prettifyError(error) : Object(error).message

/** Text that only looks like JSON, such as "@home", stays text. */
function argumentOf(word: string, prefix: string): Json {
  try {
    return word.startsWith(prefix) ? JSON.parse(word.slice(prefix.length)) : word
  } catch {
    return word
  }
}

/** For `ctx` itself, which cannot afford an interpreter. Fields end with NUL both ways, and a reply's rest is content. */
const shell: Door = async (body, session, response) => {
  const [output, prefix = '@', ...words] = body.split('\0').slice(0, -1)
  const fields = (...all: string[]): string => all.map((field) => `${field}\0`).join('')
  try {
    const result = (await commandOf(session)(words.map((word) => argumentOf(word, prefix)))) ?? null
    if (result instanceof Errand) {
      const { kind, target, name, content = Buffer.alloc(0) } = result
      response.write(fields(kind, target, name))
      return await pipeline(Buffer.isBuffer(content) ? [content] : content, response)
    }
    const text = output === 'json' ? dumps(result) : isTruthy(result) ? str(result) : ''
    return response.end(
      text.length > 1000 || text.includes('\0') ? fields('long', '', '') + text : fields('short', text, ''),
    )
  } catch (error) {
    return response.end(fields('error', messageOf(error).replaceAll('\0', ''), ''))
  }
}

/** Cloudify's own protocol, for programs that speak it. */
const cloudify: Door = async (body, session, response) => {
  async function answer(): Promise<object> {
    const result =
      (await commandOf(session)(z.object({ args: z.array(z.json()) }).parse(JSON.parse(body)).args)) ?? null
    if (result instanceof Errand) throw new Error('Only the ctx command can write files.')
    return { type: 'result', payload: result }
  }
  const refusal = (error: unknown): object => ({
    type: error instanceof Stop ? 'stop_operation' : 'error',
    payload: { type: 'RuntimeError', message: messageOf(error), traceback: '' },
  })
  response.end(JSON.stringify(await answer().catch(refusal)))
}

const python: Door = async (body, session, response) => {
  async function answer(): Promise<object> {
    const { name, given } = z.object({ name: z.enum(Object.keys(CALLS)), given: z.unknown() }).parse(JSON.parse(body))
    return { result: (await CALLS[name]?.(given, session)) ?? null }
  }
  response.end(JSON.stringify(await answer().catch((error: unknown) => ({ error: messageOf(error) }))))
}

/** Serves an operation's `ctx` while `work` runs, on loopback, and only to who knows the token. */
export async function servingCtx<Result>(
  session: Session,
  work: (ctx: { port: number; token: string }) => Promise<Result>,
): Promise<Result> {
  const token = randomBytes(24).toString('base64url')
  // By digest, so that the time of a look-up tells nothing of the token.
  const doors = new Map(
    Object.entries({ '': cloudify, '/shell': shell, '/python': python }).map(([path, door]) => [
      hash('sha256', `/${token}${path}`),
      door,
    ]),
  )

  async function attend(door: Door, request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    response.sendDate = false
    if (!(Number(request.headers['content-length']) <= LARGEST_REQUEST)) return response.writeHead(413).end()
    return door(await textOf(request), session, response)
  }
  // One at a time, so that a script cannot multiply what one call may cost.
  let turn: Promise<unknown> = Promise.resolve()
  const server = createServer((request, response) => {
    const door = doors.get(hash('sha256', request.url ?? ''))
    if (door) turn = turn.then(() => attend(door, request, response).catch(() => response.destroy()))
    else response.writeHead(404).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  try {
    return await work({ port: (server.address() as AddressInfo).port, token })
  } finally {
    server.close().closeAllConnections()
  }
}
