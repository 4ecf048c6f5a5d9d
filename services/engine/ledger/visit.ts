import type {
  DriverContext,
  Failure,
  Iaas,
  JsonObject,
  Resource,
  ResourceDriver,
  ResourceKind,
} from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import { deploymentContext } from '../deployment-context.ts'
import type { Engine } from '../engine.ts'
import type { Lease } from '../leases.ts'
import { found } from '../refusal.ts'
import { failureOf, retryAfterOf } from '../retry.ts'
import { Secrecy } from '../secrecy.ts'
import { LinkedController } from '../signals.ts'
import { editLedger } from './edit.ts'
import { cloudIdOf, getRecord, getRecordOf, keyOf, toResource } from './records.ts'

const CORE_PLUGIN = 'core'
const LEASE_POLL_MS = 100

export type Visitor = { signal: AbortSignal; progress?: (message: string) => void; isTakingOver?: boolean }

type Call<Result> = (
  driver: ResourceDriver<ResourceKind>,
  resource: Resource,
  context: DriverContext,
) => Promise<Result>

/** One worker's turn at one ledger row, under that row's lease. */
export class Visit {
  readonly engine: Engine
  readonly signal: AbortSignal
  readonly secrecy = new Secrecy()
  readonly #lease: Lease
  readonly #progress: (message: string) => void
  /** As last read or written. */
  record: ResourceRecord

  constructor(engine: Engine, lease: Lease, record: ResourceRecord, visitor: Visitor) {
    this.engine = engine
    this.#lease = lease
    this.record = record
    this.signal = visitor.signal
    const tell = visitor.progress ?? ((message: string): void => engine.log.info({ resource: record.key }, message))
    this.#progress = (message) => tell(this.secrecy.redact(message))
  }

  /** Changes the row as it is now: its owner may have changed its mind meanwhile. */
  async update(change: (current: ResourceRecord) => Partial<ResourceRecord>): Promise<void> {
    const { key, deployment } = this.record
    this.record = await editLedger(this.engine, { deployment, write: this.#lease.write }, async (edit) => {
      const current = await getRecord(edit.tx, key)
      return edit.update(current, change(current))
    })
  }

  /** An error in the form in which it may be stored. */
  failureOf(error: unknown): Failure {
    const failure = failureOf(error)
    return { ...failure, message: this.secrecy.redact(failure.message) }
  }

  async waitUntil(time: number): Promise<void> {
    const { clock } = this.engine
    if (time > clock.now()) await clock.sleep(time - clock.now(), this.signal)
    this.signal.throwIfAborted()
  }

  async visibilityDelayMs(): Promise<number> {
    return (await this.engine.clouds.account(this.record, this.secrecy)).iaas.visibilityDelayMs
  }

  /** Makes a call within the account's rate limit. */
  async onCloud<Result>(call: (iaas: Iaas) => Promise<Result>): Promise<Result> {
    const account = await this.engine.clouds.account(this.record, this.secrecy)
    await account.turn(this.signal)
    try {
      return await call(account.iaas)
    } catch (error) {
      account.pause(retryAfterOf(error) ?? 0)
      throw error
    }
  }

  /** Calls the driver with the row as `record` has it. `cloudId` narrows the key. */
  async drive<Result>(record: ResourceRecord, cloudId: string | undefined, call: Call<Result>): Promise<Result> {
    const { engine, signal, secrecy } = this
    const { drivers } = found(await engine.plugins.load(CORE_PLUGIN), 'Plugin', CORE_PLUGIN)
    const driver = found(drivers?.[record.kind], 'Driver', record.kind) as ResourceDriver<ResourceKind>
    const sibling = (key: string): Promise<ResourceRecord> => getRecordOf(engine.store.sql, record.deployment, key)
    return this.onCloud((iaas) =>
      call(driver, toResource(record), {
        ...deploymentContext(engine, { deployment: record.deployment, write: this.#lease.write, secrecy, signal }),
        host: engine.plugins.host(CORE_PLUGIN, this.#progress),
        iaas,
        key: keyOf(engine, record, cloudId),
        resource: async (key) => toResource(await sibling(key)),
        resources: async () =>
          (await resources.listLive(engine.store.sql, { deployment: record.deployment })).map(toResource),
        cloudOf: async (key) => (await engine.clouds.account(await sibling(key), secrecy)).iaas,
        report: (state) => this.update(() => ({ state })),
      }),
    )
  }

  /** Undefined only when the cloud has denied it twice, a visibility delay apart. */
  async lookUp(): Promise<JsonObject | undefined> {
    const find = (): Promise<JsonObject | undefined> =>
      this.drive(this.record, cloudIdOf(this.record), (driver, resource, context) => driver.find(resource, context))
    const state = await find()
    if (state) return state
    await this.waitUntil(this.engine.clock.now() + (await this.visibilityDelayMs()))
    return find()
  }
}

/** Visits a row unless someone else is at it, and says whether it did. */
export async function tryVisit(
  engine: Engine,
  key: string,
  visitor: Visitor,
  work: (visit: Visit) => Promise<void>,
): Promise<boolean> {
  const lease = await engine.leases.acquire(key, visitor)
  if (!lease) return false
  const interruption = new LinkedController(visitor.signal, lease.lost)
  const { signal } = interruption
  try {
    await work(new Visit(engine, lease, await getRecord(engine.store.sql, key), { ...visitor, signal }))
    return true
  } finally {
    interruption.detach()
    await lease.release()
  }
}

/** Waits for its turn at a row, visits it, and returns the row as the visit left it. */
export async function visit(
  engine: Engine,
  key: string,
  visitor: Visitor,
  work: (visit: Visit) => Promise<void>,
): Promise<ResourceRecord> {
  while (!(await tryVisit(engine, key, visitor, work))) {
    await engine.clock.sleep(LEASE_POLL_MS, visitor.signal)
    visitor.signal.throwIfAborted()
  }
  return getRecord(engine.store.sql, key)
}
