import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { type handleUnaryCall, Server, ServerCredentials, type ServiceDefinition, status } from '@grpc/grpc-js'
import { load } from '@grpc/proto-loader'
import type { Logger } from 'pino'
import { messageOf } from '../../runtime/errors.ts'

export type Hooks = Record<string, (request: never) => object | Promise<object>>

type Endpoint = { port: number; key: Buffer; certificate: Buffer; peer: Buffer }

const SERVICE = 'clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider'

/** A request that is refused. Any other error is taken for an outage. */
export class HookError extends Error {
  override readonly name = 'HookError'
  readonly code: keyof typeof status

  constructor(code: keyof typeof status, message: string) {
    super(message)
    this.code = code
  }
}

/** Listens on every IPv4 address, for the holder of one certificate. Returns a function that stops at once. */
export async function serve(
  hooks: Hooks,
  { port, key, certificate, peer }: Endpoint,
  log: Logger,
): Promise<() => void> {
  const protocol = await load(fileURLToPath(new URL('hooks.proto', import.meta.url)), {
    keepCase: true,
    defaults: true,
  })
  // Channelz stays on: without it, a shutdown leaves open connections served.
  const server = new Server()
  const calls = Object.entries(hooks).map(([name, hook]) => [name, unary(name, hook, log)])
  server.addService(protocol[SERVICE] as ServiceDefinition, Object.fromEntries(calls))
  const credentials = ServerCredentials.createSsl(peer, [{ private_key: key, cert_chain: certificate }], true)
  try {
    await promisify(server.bindAsync.bind(server))(`0.0.0.0:${port}`, credentials)
  } catch (error) {
    // Channelz holds on to a server until it is shut down.
    server.forceShutdown()
    throw error
  }
  return () => server.forceShutdown()
}

function unary(name: string, hook: Hooks[string], log: Logger): handleUnaryCall<never, object> {
  return ({ request }, reply) => {
    Promise.resolve(request)
      .then(hook)
      .then(
        (response) => reply(null, response),
        (error: unknown) => {
          log.warn(`${name} was refused: ${messageOf(error)}`)
          reply({ code: status[error instanceof HookError ? error.code : 'UNAVAILABLE'], details: messageOf(error) })
        },
      )
  }
}
