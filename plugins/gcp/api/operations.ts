import { randomUUID } from 'node:crypto'
import type { compute_v1, MethodOptions } from '@googleapis/compute'
import { type Patience, poll } from '../../kit/poll.ts'
import { tolerate } from '../../kit/refusals.ts'
import { SharedReads } from '../../kit/shared-reads.ts'
import type { Client, Page, Reply } from './client.ts'
import { GcpError, refusalIn } from './errors.ts'
import { placeAt, scopeIn } from './links.ts'

type Operation = compute_v1.Schema$Operation

type Methods = {
  get(params: object, options: MethodOptions): Promise<Reply<Operation>>
  list(params: object, options: MethodOptions): Promise<Reply<Page<Operation>>>
}

type Change = {
  /** Completes "GCP failed to …". */
  doing: string
  send: (requestId: string, options: MethodOptions) => Promise<Reply<Operation>>
  /** The same for each repetition of this change, so that Google carries out only one. */
  requestId?: string
}

const OPERATION_TIMEOUT_MS = 30 * 60_000
/** A filter names so many operations, each by the end of its name, and stays under 2 KB. */
const [NAMES_IN_FILTER, NAME_ENDING] = [200, 8]

/** Google answers each change with an operation, whose end tells what came of it. */
export class Operations {
  readonly #client: Client
  readonly #awaited = new Set<Operation>()
  readonly #lists: SharedReads<string, Operation[]>

  constructor(client: Client) {
    this.#client = client
    this.#lists = new SharedReads(client.settings.poll_interval * 1000, (scope, signal) => this.#list(scope, signal))
  }

  patience(signal: AbortSignal): Patience {
    return { everyMs: this.#client.settings.poll_interval * 1000, withinMs: OPERATION_TIMEOUT_MS, signal }
  }

  /** Carries a change out, once no other holds a resource that it needs. */
  async run({ doing, send, requestId }: Change, signal: AbortSignal): Promise<void> {
    const attempt = async (): Promise<boolean> => {
      const known = requestId
      requestId = undefined
      const started = await this.#client.call(doing, (options) => send(known ?? randomUUID(), options), signal)
      // This is the record of an earlier call, which may have failed, or made what has since been deleted.
      if (known && started.status === 'DONE') return attempt()
      const refusal = refusalIn(await this.#ended(started, signal))
      if (refusal) throw new GcpError(doing, refusal)
      return true
    }
    await poll(`GCP to be ready to ${doing}`, this.patience(signal), () => tolerate(/^RESOURCE_NOT_READY$/, attempt()))
  }

  async #ended(started: Operation, signal: AbortSignal): Promise<Operation> {
    if (started.status === 'DONE') return started
    const scope = scopeIn(started.selfLink)
    this.#awaited.add(started)
    try {
      // The shared read sets the pace.
      return await poll(`the operation ${started.name} to end`, { ...this.patience(signal), everyMs: 0 }, async () => {
        const listed = (await this.#lists.read(scope, signal)).find(({ name }) => name === started.name)
        const operation = listed ?? (await this.#get(scope, started, signal))
        return operation.status === 'DONE' && operation
      })
    } finally {
      this.#awaited.delete(started)
    }
  }

  async #list(scope: string, signal: AbortSignal): Promise<Operation[]> {
    const here = [...this.#awaited].filter(({ selfLink }) => scopeIn(selfLink) === scope)
    if (here.length === 0) return []
    const endings = here.slice(0, NAMES_IN_FILTER).map(({ name }) => name?.slice(-NAME_ENDING))
    const params = { ...this.#paramsAt(scope), filter: `name eq ".*(${endings.join('|')})"` }
    return this.#client.everyItem(
      `list the operations of ${scope}`,
      (pageToken, options) => this.#methodsAt(scope).list({ ...params, pageToken }, options),
      signal,
    )
  }

  #get(scope: string, { name }: Operation, signal: AbortSignal): Promise<Operation> {
    const params = { ...this.#paramsAt(scope), operation: name }
    return this.#client.call(
      `read the operation ${name}`,
      (options) => this.#methodsAt(scope).get(params, options),
      signal,
    )
  }

  #paramsAt(scope: string): object {
    return { project: this.#client.settings.project, ...placeAt(scope) }
  }

  #methodsAt(scope: string): Methods {
    const { zoneOperations, regionOperations, globalOperations } = this.#client.compute
    const { zone, region } = placeAt(scope)
    if (zone) return zoneOperations
    return region ? regionOperations : globalOperations
  }
}
