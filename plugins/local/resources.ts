import { type Identified, type Owner, PluginError, type ResourceKey, type Resources } from '../sdk/index.ts'
import { begin, type Call } from './host/call.ts'
import { thisHost } from './host/identity.ts'
import { removeRuntimeFolder } from './host/runtime.ts'
import { type Heading, isId, type Records } from './records.ts'

/** What differs between kinds of resource. All but `describe` run under the resource's lock. */
export interface Driver<Spec, R extends Heading, State> {
  /** Checks a new resource's spec, and writes its record. */
  admit(heading: Heading, spec: Spec, call: Call): Promise<R>
  /** Makes whatever is missing, however far an earlier call came. */
  converge(record: R, spec: Spec, call: Call): Promise<R>
  describe(record: R, call: Call): Promise<State>
  /** Removes whatever is there, but for the record. */
  dismantle(record: R, call: Call): Promise<void>
}

export function resources<Spec, R extends Heading, State>(
  records: Records<R>,
  driver: Driver<Spec, R, State>,
): Resources<Spec, State & Identified> {
  async function readOwn({ id, owner }: ResourceKey): Promise<R | undefined> {
    const record = await records.read(id)
    if (record && !isOwnedBy(record, owner)) {
      throw new PluginError('denied', `The ${records.kind} ${id} belongs to another deployment.`)
    }
    return record
  }

  async function readAny(id: string): Promise<R | undefined> {
    return isId(id) ? records.read(id) : undefined
  }

  async function report(record: R, call: Call): Promise<State & Identified> {
    return { key: record.id, id: record.id, ...(await driver.describe(record, call)) }
  }

  return {
    async ensure(key, spec, signal) {
      if (namesAnother(key))
        throw new PluginError('invalid', `The ${records.kind} ${key.cloudId} was not made as ${key.id}.`)
      return records.locked(key.id, begin(signal), async (call) => {
        const heading = { id: key.id, owner: key.owner, host: await thisHost() }
        const record = (await readOwn(key)) ?? (await driver.admit(heading, spec, call))
        return report(await driver.converge(record, spec, call), call)
      })
    },

    async find(key, signal) {
      const record = key.cloudId === undefined ? await readOwn(key) : await readAny(key.cloudId)
      return record && report(record, begin(signal))
    },

    async *list(owner, signal) {
      for (const record of await records.all()) {
        if (isOwnedBy(record, owner)) yield await report(record, begin(signal))
      }
    },

    async remove(key, signal) {
      if (namesAnother(key)) return
      await records.locked(key.id, begin(signal), async (call) => {
        const record = await readOwn(key)
        if (!record) return
        await driver.dismantle(record, call)
        await removeRuntimeFolder(key.id)
        await records.erase(key.id)
      })
    },
  }
}

/** Refuses a spec that differs from the record in something that is fixed when a resource is made. */
export function checkUnchanged<Field extends string>(
  kind: string,
  record: Record<NoInfer<Field>, string>,
  spec: Partial<Record<NoInfer<Field>, string>>,
  fields: Field[],
): void {
  const changed = fields.find((field) => spec[field] !== undefined && spec[field] !== record[field])
  if (changed) {
    throw new PluginError(
      'invalid',
      `The ${changed} of a ${kind} cannot change from ${record[changed]}. Make a new ${kind}.`,
    )
  }
}

/** A key makes one resource here, with the key's own id, so there are no twins for `cloudId` to tell apart. */
function namesAnother({ id, cloudId = id }: ResourceKey): boolean {
  return cloudId !== id
}

function isOwnedBy({ owner }: Heading, { manager, deployment }: Owner): boolean {
  return owner.manager === manager && owner.deployment === deployment
}
