import { text as readText } from 'node:stream/consumers'
import { load } from 'js-yaml'
import { z } from 'zod'
import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { nodeTransport } from '../../client/node-transport.ts'
import type { Engine } from '../../engine/engine.ts'
import { noCluster, standingClusters } from '../../engine/ledger/clusters.ts'
import { messageOf, Refusal } from '../../engine/refusal.ts'
import { type DeploymentRecord, keptValues, type ResourceRecord } from '../../store/index.ts'

const TIMEOUT_MS = 10_000

const pem = z.base64().transform((encoded) => Buffer.from(encoded, 'base64').toString())

const kubeconfig = z.object({
  clusters: z.tuple([
    z.object({
      cluster: z.object({
        server: z.url(),
        'certificate-authority-data': z.base64(),
        'tls-server-name': z.string().optional(),
      }),
    }),
  ]),
  users: z.tuple([
    z.object({
      user: z.object({ 'client-certificate-data': pem, 'client-key-data': pem, token: z.string() }).partial(),
    }),
  ]),
})

export async function standingCluster({ store }: Engine, { uid, id }: DeploymentRecord): Promise<ResourceRecord> {
  const [cluster] = await standingClusters(store.sql, uid)
  if (cluster) return cluster
  throw noCluster(id)
}

export async function keptKubeconfig({ store }: Engine, uid: string, user: 'admin' | 'provider'): Promise<string> {
  const kept = await keptValues.find(store.sql, uid, `kubeconfig/${user}`)
  if (!kept) throw new Refusal('not_found_error', `The cluster's ${user} credentials were not found. Is it installed?`)
  return store.vault.open(kept.sealed) as string
}

export interface Kubernetes {
  /** How to reach it, as a kubeconfig's `cluster`. */
  readonly address: JsonObject
  /** A status among `tolerated` counts as success. */
  call<Reply>(method: string, path: string, options?: { body?: object; tolerated?: number[] }): Promise<Reply>
}

/** None, of a kind that the cluster does not have. */
export async function* pagesOf<Item>(
  kubernetes: Kubernetes,
  path: string,
  selectors: Record<string, string> = {},
): AsyncIterable<Item> {
  type Page = { items?: Item[]; metadata: { continue?: string } }
  for (let next: string | undefined = ''; next !== undefined; ) {
    const query: string = new URLSearchParams({ ...selectors, limit: '250', continue: next }).toString()
    const page: Page = await kubernetes.call<Page>('GET', `${path}?${query}`, { tolerated: [404] })
    yield* page.items ?? []
    next = page.metadata?.continue || undefined
  }
}

/** A cluster's API, as its administrator. The manager makes so few calls that a client library would be all it loaded. */
export async function kubernetesOf(engine: Engine, { uid, id }: DeploymentRecord): Promise<Kubernetes> {
  const { clusters, users } = kubeconfig.parse(load(await keptKubeconfig(engine, uid, 'admin')))
  const [[{ cluster }], [{ user }]] = [clusters, users]
  const transport = nodeTransport({
    ca: pem.parse(cluster['certificate-authority-data']),
    cert: user['client-certificate-data'],
    key: user['client-key-data'],
    servername: cluster['tls-server-name'],
  })
  return {
    address: cluster as JsonObject,
    async call(method, path, { body, tolerated = [] } = {}) {
      try {
        const { status, text } = await transport({
          method,
          url: new URL(cluster.server + path),
          headers: {
            'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
            ...(user.token && { authorization: `Bearer ${user.token}` }),
          },
          body: body && JSON.stringify(body),
          signal: AbortSignal.timeout(TIMEOUT_MS),
        })
        const json = await readText(text)
        // A group that is not served is denied in plain text.
        const reply = json.startsWith('{') ? JSON.parse(json) : { message: json.slice(0, 200) }
        if (status < 300 || tolerated.includes(status)) return reply
        throw new Error(reply.message)
      } catch (error) {
        throw new Refusal(
          'unreachable_error',
          `Kubernetes of '${id}' at ${cluster.server} has failed: ${messageOf(error)}`,
        )
      }
    },
  }
}
