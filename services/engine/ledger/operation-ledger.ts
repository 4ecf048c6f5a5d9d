import {
  type OperationLedger,
  PluginError,
  type Resource,
  type ResourceKind,
  type ResourceRequest,
} from '../../../plugins/sdk/index.ts'
import {
  type CloudReference,
  type DeploymentRecord,
  deployments,
  type ResourceRecord,
  resources,
  type Transact,
} from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import type { Secrecy } from '../secrecy.ts'
import { type Edit, editLedger } from './edit.ts'
import { release, want, wantAgain } from './intents.ts'
import { describe, getRecord, PROVIDER, toResource } from './records.ts'
import { check, settle } from './settle.ts'
import { type Visitor, visit } from './visit.ts'

export type LedgerUser = Required<Pick<Visitor, 'signal' | 'progress'>> & {
  deployment: DeploymentRecord
  /** The node instance. */
  owner: string
  cloud: CloudReference | undefined
  /** Under the execution's lease. */
  write: Transact
  secrecy: Secrecy
}

/** Makes one attempt at a row, and throws unless that brings it to the phase. */
export async function bringTo(
  engine: Engine,
  key: string,
  phase: 'ready' | 'deleted',
  visitor: Visitor,
): Promise<ResourceRecord> {
  return inPhase(await visit(engine, key, visitor, settle), phase)
}

function inPhase(record: ResourceRecord, phase: 'ready' | 'deleted'): ResourceRecord {
  if (record.phase === phase) return record
  const what = `Could not ${phase === 'ready' ? 'make' : 'remove'} ${describe(record)}`
  if (record.failure) throw new PluginError(record.failure.kind, `${what}: ${record.failure.message}`)
  if (record.phase === 'lost')
    throw new PluginError('invalid', `${what}: it is gone from its cloud. Run the heal workflow.`)
  throw new PluginError('transient', `${what}: it is ${record.phase}.`)
}

export function operationLedger(engine: Engine, user: LedgerUser): OperationLedger {
  const { deployment, owner, cloud, write, secrecy } = user
  const { sql } = engine.store
  const edit = <Result>(work: (edit: Edit) => Promise<Result>): Promise<Result> =>
    editLedger(engine, { deployment: deployment.uid, write }, work)

  async function ensure<Kind extends ResourceKind>(
    request: ResourceRequest<Kind>,
    adopt?: string,
  ): Promise<Resource<Kind>> {
    const [live] = await resources.listLive(sql, { deployment: deployment.uid, kind: request.kind, name: request.name })
    // Its key is spent. The new resource gets another, once the old one is surely gone.
    if (live?.owner === owner && live.phase === 'deleting') await bringTo(engine, live.key, 'deleted', user)

    const hostBound =
      cloud &&
      (await engine.clouds.account({ tenant: deployment.tenant, deployment: deployment.uid, cloud }, secrecy)).iaas
        .hostBound
    const { key } = await edit(async (ledger) => {
      if (hostBound) await deployments.bindToHost(ledger.tx, deployment.uid, engine.settings.hostId)
      return want(engine, ledger, {
        deployment,
        owner,
        request: request as ResourceRequest,
        adopt,
        ...(cloud && { cloud }),
      })
    })
    return toResource(await bringTo(engine, key, 'ready', user)) as Resource<Kind>
  }

  return {
    ensure: (request) => ensure(request),
    // What Slipway did not make has no spec.
    adopt: <Kind extends ResourceKind>(place: object, cloudId: string) =>
      ensure({ ...place, spec: {} } as ResourceRequest<Kind>, cloudId),
    provide: async (request) =>
      toResource(await edit((ledger) => want(engine, ledger, { deployment, owner: PROVIDER, request }))),
    async converge(key) {
      const { phase } = await edit(async (ledger) => {
        const record = await getRecord(ledger.tx, key)
        return record.phase === 'ready' || record.phase === 'failed' ? wantAgain(engine, ledger, record) : record
      })
      const record = phase === 'pending' ? await visit(engine, key, user, settle) : await getRecord(sql, key)
      return toResource(record.phase === 'lost' ? record : inPhase(record, 'ready'))
    },
    async check(key) {
      const checked = await visit(engine, key, user, (at) =>
        check(at).catch((error: unknown) => {
          const { kind, message } = at.failureOf(error)
          throw new PluginError(kind, message)
        }),
      )
      return toResource(checked)
    },
    async remove(key) {
      await edit(async (ledger) => release(engine, ledger, await getRecord(ledger.tx, key)))
      await bringTo(engine, key, 'deleted', user)
    },
    list: async (filter) => (await resources.listLive(sql, { ...filter, deployment: deployment.uid })).map(toResource),
    cloudOf: async (key) => engine.clouds.open(await getRecord(sql, key), secrecy, user.progress),
  }
}
