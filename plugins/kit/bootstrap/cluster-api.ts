import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { Agent, request } from 'node:https'
import { text } from 'node:stream/consumers'
import { load, loadAll } from 'js-yaml'
import { z } from 'zod'
import type { DeploymentContext, Json } from '../../sdk/index.ts'

export const ADMIN_KUBECONFIG = 'kubeconfig/admin'
export const PROVIDER_KUBECONFIG = 'kubeconfig/provider'

const CALL_TIMEOUT_MS = 15_000

const Pem = z.base64().transform((data) => Buffer.from(data, 'base64').toString())
const Kubeconfig = z.object({
  clusters: z.tuple([z.object({ cluster: z.object({ server: z.url(), 'certificate-authority-data': Pem }) })]),
  users: z.tuple([z.object({ user: z.object({ 'client-certificate-data': Pem, 'client-key-data': Pem }) })]),
})

const Manifest = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
})

export type Manifest = z.infer<typeof Manifest>

export const parseManifests = (yaml: string): Manifest[] => loadAll(yaml).map((document) => Manifest.parse(document))

/** The few calls that building a cluster needs. The official client would add a second to every install. */
export class ClusterApi {
  readonly certificateAuthority: string
  readonly #server: string
  readonly #agent: Agent
  readonly #signal: AbortSignal

  private constructor(kubeconfig: string, signal: AbortSignal) {
    const { clusters, users } = Kubeconfig.parse(load(kubeconfig))
    const [[{ cluster }], [{ user }]] = [clusters, users]
    this.certificateAuthority = cluster['certificate-authority-data']
    this.#server = cluster.server
    this.#signal = signal
    this.#agent = new Agent({
      keepAlive: true,
      ca: this.certificateAuthority,
      cert: user['client-certificate-data'],
      key: user['client-key-data'],
    })
  }

  /** Acts as the administrator of the deployment's cluster for as long as `work` takes. */
  static async use<Result>(
    { kept, signal }: DeploymentContext,
    work: (api: ClusterApi) => Promise<Result>,
  ): Promise<Result> {
    const kubeconfig = await kept.get<string>(ADMIN_KUBECONFIG)
    if (!kubeconfig) throw new Error('The cluster has no control plane yet.')
    const api = new ClusterApi(kubeconfig.value, signal)
    return work(api).finally(() => api.#agent.destroy())
  }

  get(path: string): Promise<string> {
    return this.#call('GET', path)
  }

  /** Undefined when there is no such object. */
  async find(manifest: Manifest): Promise<Manifest | undefined> {
    const { name } = manifest.metadata
    const collection = pathOf(manifest).slice(0, -name.length - 1)
    const [found] = JSON.parse(await this.get(`${collection}?fieldSelector=metadata.name%3D${name}`)).items
    return found && Manifest.parse({ ...manifest, ...found })
  }

  async apply(manifest: Manifest): Promise<void> {
    await this.#call('PATCH', `${pathOf(manifest)}?fieldManager=slipway&force=true`, manifest as Json)
  }

  async delete(manifest: Manifest): Promise<void> {
    await this.#call('DELETE', pathOf(manifest))
  }

  async #call(method: string, path: string, body?: Json): Promise<string> {
    const headers = body ? { 'content-type': 'application/apply-patch+yaml' } : {}
    const call = request(this.#server + path, { method, headers, agent: this.#agent, signal: this.#signal })
    // The request's own timeout would not start until it had connected.
    const timer = setTimeout(() => call.destroy(new Error(`${this.#server} does not answer.`)), CALL_TIMEOUT_MS)
    call.once('close', () => clearTimeout(timer))
    const [response] = (await once(call.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage]
    const reply = await text(response)
    if (Number(response.statusCode) < 300) return reply
    throw new Error(`Kubernetes answered ${method} ${path} with ${response.statusCode}: ${reply.slice(0, 500)}`)
  }
}

function pathOf({ apiVersion, kind, metadata: { name, namespace } }: Manifest): string {
  const plural = `${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`
  const group = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`
  return `${group}${namespace ? `/namespaces/${namespace}` : ''}/${plural}/${name}`
}
