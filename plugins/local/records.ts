import { readdir, readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { validate } from '../kit/validate.ts'
import { PluginError } from '../sdk/index.ts'
import type { Call } from './host/call.ts'
import { exists, ifPresent, writeDurably } from './host/files.ts'
import { HostId, thisHost } from './host/identity.ts'
import { withLock } from './host/lock.ts'

const Id = z.string().regex(/^[a-z0-9]{16}$/, 'expected 16 lower-case letters and digits')

/** What every record starts with. A resource's id is that of its key. */
export const Heading = z.object({
  id: Id,
  owner: z.object({ manager: z.string(), deployment: z.string() }),
  host: HostId,
})
export type Heading = z.infer<typeof Heading>

export function isId(text: string): boolean {
  return Id.safeParse(text).success
}

/** The resources of one kind, a folder each. A record is written before any other part, and is the last to go. */
export class Records<R extends Heading> {
  readonly kind: string
  readonly #stateDir: string
  readonly #schema: z.ZodType<R>

  constructor(stateDir: string, kind: string, schema: z.ZodType<R>) {
    this.kind = kind
    this.#stateDir = stateDir
    this.#schema = schema
  }

  path(id: string, file = ''): string {
    return join(this.#stateDir, `${this.kind}-${validate(Id, id, `${this.kind} id`)}`, file)
  }

  async read(id: string): Promise<R | undefined> {
    const path = this.path(id, 'record.json')
    const text = await ifPresent(readFile(path, 'utf8'))
    if (text === undefined) return undefined
    const record = this.#parse(text, path)
    if (record.host.id !== (await thisHost()).id) {
      throw new PluginError(
        'denied',
        `The ${this.kind} ${id} is on ${record.host.name}, and can be managed only there.`,
      )
    }
    return record
  }

  async require(id: string): Promise<R> {
    const record = await this.read(id)
    if (!record) throw new PluginError('invalid', `There is no ${this.kind} ${id}.`)
    return record
  }

  async all(): Promise<R[]> {
    const prefix = `${this.kind}-`
    const names = (await ifPresent(readdir(this.#stateDir))) ?? []
    const ids = names.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length))
    return (await Promise.all(ids.map((id) => this.read(id)))).filter((record) => record !== undefined)
  }

  /** Needs the resource's lock. */
  async write(record: R): Promise<R> {
    await writeDurably(this.path(record.id, 'record.json'), JSON.stringify(record, null, 2))
    return record
  }

  /** Needs the resource's lock. */
  async erase(id: string): Promise<void> {
    await rm(this.path(id, 'record.json'))
  }

  /** Holds one resource's lock, whether or not it exists. A folder that is left without a record is removed. */
  locked<T>(id: string, call: Call, work: (call: Call) => Promise<T>): Promise<T> {
    return withLock(this.path(id), call, async (call) => {
      try {
        return await work(call)
      } finally {
        if (!(await exists(this.path(id, 'record.json')))) await rm(this.path(id), { recursive: true })
      }
    })
  }

  #parse(text: string, path: string): R {
    try {
      return this.#schema.parse(JSON.parse(text))
    } catch (cause) {
      throw new Error(`${path} is damaged.`, { cause })
    }
  }
}
