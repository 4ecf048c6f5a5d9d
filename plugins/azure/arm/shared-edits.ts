import { unlessAborted } from '../../kit/shared-reads.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Tracked } from './collection.ts'
import { isStale } from './errors.ts'
import type { Conditions } from './operations.ts'

/** Pure, since it may be run many times. It returns its argument when there is nothing to do. Undefined is absent. */
type Edit<Model> = (current: Model | undefined) => Model | undefined

type Editable<Model> = {
  getSettled(id: string, signal: AbortSignal): Promise<Model | undefined>
  put(id: string, model: Model, signal: AbortSignal, conditions: Conditions): Promise<void>
  remove(id: string, signal: AbortSignal, conditions: Conditions): Promise<void>
}

type Request<Model> = {
  edit: Edit<Model>
  signal: AbortSignal
  resolve: (model: Model | undefined) => void
  reject: (error: unknown) => void
}

const BATCH_TIMEOUT_MS = 60 * 60_000
const MAX_RACES = 50

/**
 * Changes resources that many callers have a part in, such as a route table. The edits that wait in this process go in
 * one write, and that write names the ETag that it was based on, so that it cannot undo another worker's.
 */
export class SharedEdits<Model extends Tracked> {
  readonly #resources: Editable<Model>
  readonly #waiting = new Map<string, Request<Model>[]>()

  constructor(resources: Editable<Model>) {
    this.#resources = resources
  }

  /** Resolves to the resource as it is once the edit is in force. */
  apply(id: string, edit: Edit<Model>, signal: AbortSignal): Promise<Model | undefined> {
    const outcome = new Promise<Model | undefined>((resolve, reject) => {
      const request = { edit, signal, resolve, reject }
      const queue = this.#waiting.get(id)
      if (queue) queue.push(request)
      else void this.#drain(id, [request])
    })
    return unlessAborted(outcome, signal)
  }

  async #drain(id: string, queue: Request<Model>[]): Promise<void> {
    this.#waiting.set(id, queue)
    while (queue.length > 0) await this.#serve(id, queue.splice(0))
    this.#waiting.delete(id)
  }

  async #serve(id: string, batch: Request<Model>[]): Promise<void> {
    try {
      const model = await this.#write(id, batch, AbortSignal.timeout(BATCH_TIMEOUT_MS))
      for (const { resolve } of batch) resolve(model)
    } catch (error) {
      // Azure does not say whose part it refused, so each is tried alone.
      const isRefusal = error instanceof PluginError && error.kind !== 'transient'
      if (isRefusal && batch.length > 1) for (const request of batch) await this.#serve(id, [request])
      else for (const { reject } of batch) reject(error)
    }
  }

  async #write(id: string, batch: Request<Model>[], signal: AbortSignal): Promise<Model | undefined> {
    for (let race = 0; race < MAX_RACES; race++) {
      const current = await this.#resources.getSettled(id, signal)
      const next = batch.reduce((model, request) => edited(model, request), current)
      // What a failed operation left is not in force until it has been written again.
      if (next === current && current?.provisioningState !== 'Failed') return current
      const conditions: Conditions = current ? { 'if-match': etagOf(current) } : { 'if-none-match': '*' }
      try {
        await (next
          ? this.#resources.put(id, next, signal, conditions)
          : this.#resources.remove(id, signal, conditions))
        return next && (await this.#resources.getSettled(id, signal))
      } catch (error) {
        if (!isStale(error)) throw error
      }
    }
    throw new PluginError('transient', `Others keep changing ${id}.`)
  }
}

function edited<Model>(model: Model | undefined, { edit, signal, reject }: Request<Model>): Model | undefined {
  try {
    signal.throwIfAborted()
    return edit(model)
  } catch (error) {
    reject(error)
    return model
  }
}

function etagOf({ id, etag }: Tracked): string {
  if (!etag) throw new PluginError('invalid', `Azure gave no ETag for ${id}, so it cannot be changed safely.`)
  return etag
}
