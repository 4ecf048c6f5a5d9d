import { mkdir, rm } from 'node:fs/promises'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { type handleUnaryCall, Server, ServerCredentials, type ServiceDefinition, status } from '@grpc/grpc-js'
import { fromJSON } from '@grpc/proto-loader'
import protobuf from 'protobufjs'
import { CsiError } from './errors.ts'

export type Log = (line: string) => void

type Handler = (request: object) => object | Promise<object>

/** By the name of the call. */
export type Handlers = Record<string, Handler>

/** The room in `sockaddr_un`. A longer path would be cut short without a word. */
const LONGEST_SOCKET_PATH = 107

/** Serves a protocol's services, by their full names, on a Unix socket. Returns a function that stops gracefully. */
export async function serve(
  socket: string,
  protocol: string,
  services: Record<string, Handlers>,
  log: Log,
): Promise<() => Promise<void>> {
  if (Buffer.byteLength(socket) > LONGEST_SOCKET_PATH) {
    throw new Error(`${socket} is too long for a socket. Choose a shorter --kubelet-dir.`)
  }
  const { root } = protobuf.parse(protocol, { keepCase: true })
  const definitions = fromJSON(root.toJSON(), { enums: String, longs: Number })
  const server = new Server()
  for (const [name, handlers] of Object.entries(services)) {
    const calls = Object.entries(handlers).map(([call, handler]) => [call, unary(call, handler, log)])
    server.addService(definitions[name] as ServiceDefinition, Object.fromEntries(calls))
  }
  await mkdir(dirname(socket), { recursive: true })
  await rm(socket, { force: true })
  await promisify(server.bindAsync.bind(server))(`unix:${socket}`, ServerCredentials.createInsecure())
  return promisify(server.tryShutdown.bind(server))
}

function unary(name: string, handler: Handler, log: Log): handleUnaryCall<object, object> {
  return ({ request }, reply) => {
    Promise.resolve(request)
      .then(handler)
      .then(
        (response) => reply(null, response),
        (error: Error) => {
          log(`${name} failed: ${error.message}`)
          reply({ code: status[error instanceof CsiError ? error.code : 'INTERNAL'], details: error.message })
        },
      )
  }
}
