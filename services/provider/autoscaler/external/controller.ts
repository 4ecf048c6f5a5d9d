import type { V1Secret } from '@kubernetes/client-node'
import type { Context, Controller } from '../../context.ts'
import { defineKind, type Wire } from '../../kube/objects.ts'
import { type Outcome, SETTLED, type WorkQueue } from '../../runtime/work-queue.ts'
import type { Autoscaler } from '../index.ts'
import type { Hooks } from './server.ts'

const KEY = 'cluster'
const KEYS = { namespace: 'kube-system', name: 'slipway-autoscaler-server' }

const SECRET = defineKind({ apiVersion: 'v1', kind: 'Secret', plural: 'secrets' }, ({ data = {} }: Wire<V1Secret>) => {
  const file = (name: string): Buffer => Buffer.from(data[name] ?? '', 'base64')
  return { key: file('tls.key'), certificate: file('tls.crt'), peer: file('ca.crt') }
})

/** Serves Cluster Autoscaler's hooks for as long as the cluster asks for that, and this process holds the Lease. */
export class ExternalController implements Controller {
  readonly name = 'external-autoscaler'
  readonly #context: Context
  readonly #autoscaler: Autoscaler
  /** Made once, since they listen to the cluster for as long as it is watched. */
  #hooks: Hooks | undefined
  #serving: { version: string; stop: () => void } | undefined

  constructor(context: Context, autoscaler: Autoscaler) {
    this.#context = context
    this.#autoscaler = autoscaler
  }

  watch(queue: WorkQueue): void {
    const { ledger, signal } = this.#context
    ledger.rows.subscribe(({ kind }) => kind === 'cluster' && queue.add(KEY))
    signal.addEventListener('abort', () => this.#stop())
  }

  async reconcile(): Promise<Outcome> {
    const { kube, ledger, log, signal } = this.#context
    const cluster = ledger.cluster()
    const port = cluster?.spec.externalAutoscaler?.port
    if (port === undefined) this.#stop()
    // Until the cluster is ready, its keys may be those of another address.
    if (port === undefined || cluster?.phase !== 'ready') return SETTLED
    const keys = await kube.get(SECRET, KEYS)
    if (!keys) throw new Error(`The Secret ${KEYS.name} is missing. The heal workflow makes it again.`)
    const version = `${port} ${keys.resourceVersion}`
    if (version === this.#serving?.version) return SETTLED

    this.#stop()
    const [{ serve }, { hooksFor }] = await Promise.all([import('./server.ts'), import('./hooks.ts')])
    this.#hooks ??= hooksFor(this.#context, this.#autoscaler)
    this.#serving = { version, stop: await serve(this.#hooks, { port, ...keys }, log) }
    if (signal.aborted) this.#stop()
    else log.info(`Serving Cluster Autoscaler on port ${port}`)
    return SETTLED
  }

  #stop(): void {
    this.#serving?.stop()
    this.#serving = undefined
  }
}
