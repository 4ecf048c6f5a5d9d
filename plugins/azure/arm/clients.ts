import { ComputeManagementClient } from '@azure/arm-compute'
import { createComputeManagement } from '@azure/arm-compute/api'
import { NetworkManagementClient } from '@azure/arm-network'
import { ResourceManagementClient } from '@azure/arm-resources'
import { jsonIn, retryAfterMsIn } from '../../kit/http.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Settings } from '../settings.ts'
import { AzureError, faultIn } from './errors.ts'
import { Login, transportOf } from './login.ts'

type Pipeline = NetworkManagementClient['pipeline']
type Policy = Parameters<Pipeline['addPolicy']>[0]
type Request = Parameters<Policy['sendRequest']>[0]
export type Response = Awaited<ReturnType<Policy['sendRequest']>>

type Get = (url: string, signal: AbortSignal) => Promise<{ status: string; body: unknown }>

/** The SDK's clients for one subscription. Whichever of them is called, what fails is a `PluginError`. */
export type Clients = {
  compute: ComputeManagementClient
  network: NetworkManagementClient
  resources: ResourceManagementClient
  /** Reads what no client has a method for, by its path or whole URL. */
  get: Get
  /** Sends no token. */
  getPublic: Get
}

const REQUEST_TIMEOUT_MS = 110_000
const VERBS: Record<string, string> = { GET: 'read', PUT: 'write', PATCH: 'update', DELETE: 'delete', POST: 'call' }

export function openClients(settings: Settings): Clients {
  const login = new Login(settings)
  const given = [
    login.credential,
    settings.subscription_id,
    { ...transportOf(settings), endpoint: settings.endpoint },
  ] as const

  function fitted<Client extends { pipeline: Pipeline }>(client: Client, signer?: Login): Client {
    // The SDK's policy renews tokens in the background, where a refusal is an unhandled rejection.
    client.pipeline.removePolicy({ name: 'bearerTokenAuthenticationPolicy' })
    client.pipeline.addPolicy(exchange(signer), { afterPhase: 'Sign' })
    return client
  }

  function reader(signer?: Login): Get {
    const client = fitted(createComputeManagement(...given), signer)
    return async (url, abortSignal) => client.pathUnchecked(url).get({ abortSignal })
  }

  return {
    compute: fitted(new ComputeManagementClient(...given), login),
    network: fitted(new NetworkManagementClient(...given), login),
    resources: fitted(new ResourceManagementClient(...given), login),
    get: reader(login),
    getPublic: reader(),
  }
}

export async function everyItem<Item>(pages: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = []
  for await (const item of pages) items.push(item)
  return items
}

/** Such as `write virtualMachines/slipway-1`. */
export function doingOf({ method, url }: Request): string {
  return `${VERBS[method] ?? method} ${new URL(url).pathname.split('/').slice(-2).join('/')}`
}

/** Next to the wire, since the clients' own errors differ from one another, and some lose Azure's code or message. */
function exchange(login: Login | undefined): Policy {
  return {
    name: 'slipway',
    async sendRequest(request, next) {
      const { protocol, host } = new URL(request.url)
      if (protocol !== 'https:') throw new PluginError('invalid', `Azure gave a link to ${host} that is not https.`)
      if (login) request.headers.set('authorization', `Bearer ${await login.token()}`)
      // The SDK's own timer outlasts a request that fails, and keeps the process from ending.
      const deadline = AbortSignal.timeout(REQUEST_TIMEOUT_MS)
      request.abortSignal = request.abortSignal
        ? AbortSignal.any([request.abortSignal as AbortSignal, deadline])
        : deadline
      const response = await next(request).catch((error: Error) => {
        const why = deadline.aborted ? 'It timed out.' : error.message
        throw new PluginError('transient', `No answer from ${host} to ${doingOf(request)}: ${why}`)
      })
      if (response.status < 400) return response
      throw new AzureError(doingOf(request), {
        ...faultIn(jsonIn(response.bodyAsText)),
        status: response.status,
        ...(response.status === 429 && { retryAfterMs: retryAfterMsIn(response.headers.get('retry-after')) }),
      })
    },
  }
}
