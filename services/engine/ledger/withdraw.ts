import type { ResourceKind } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import { deploymentContext } from '../deployment-context.ts'
import type { Engine } from '../engine.ts'
import { messageOf } from '../refusal.ts'
import { refuseDisks, refuseUntaken } from '../workflows/hazards.ts'
import { isAttachedCluster } from './clusters.ts'
import { editLedger } from './edit.ts'
import { release } from './intents.ts'
import { bringTo, type LedgerUser } from './operation-ledger.ts'
import { cloudIdOf, describe, getRecord, holdsData, PROVIDER, userOf } from './records.ts'

/** Machines go before attachments, so that no disk is pulled from under a running pod. Routes go with their machines. */
const ORDER: ResourceKind[][] = [['load_balancer'], ['address', 'machine'], ['attachment'], ['volume', 'snapshot']]

/** Stops hearing a cluster's provider, then removes all that it asked for, but for the data that is to be retained. */
export async function withdrawProvider(engine: Engine, user: LedgerUser, deleteVolumes: boolean): Promise<void> {
  const deployment = user.deployment.uid
  const ledger = { deployment, write: user.write }
  const isAttached = (await resources.listLive(engine.store.sql, { deployment, kind: 'cluster' })).some(
    isAttachedCluster,
  )
  const wishes = await askCluster(engine, user, isAttached)

  // One transaction, so that no claim gets a disk between this look and the closing of the door.
  const provided = await editLedger(engine, ledger, async (edit) => {
    const live = await resources.listLive(edit.tx, { deployment })
    const records: ResourceRecord[] = []
    for (const record of live.filter(({ owner }) => owner === PROVIDER)) {
      // As something adopted, it leaves the ledger untouched, and no sweep takes it for a stray.
      records.push(isToKeep(record, wishes, isAttached) ? await edit.update(record, { adopted: true }) : record)
    }
    refuseUntaken(records)
    if (!deleteVolumes && !isAttached) refuseDisks(records)
    for (const record of live) if (record.kind === 'cluster') await release(engine, edit, record)
    return records
  })

  if (isAttached) await vacate(engine, user, provided)
  for (const kinds of ORDER) {
    // All are released before any is removed, since a copy that is still wanted would hold its source back.
    const going = provided.filter(({ kind }) => kinds.includes(kind))
    await editLedger(engine, ledger, async (edit) => {
      for (const { key } of going) await release(engine, edit, await getRecord(edit.tx, key))
    })
    const outcomes = await Promise.allSettled(
      going.map(async (record) => {
        await bringTo(engine, record.key, 'deleted', user)
        user.progress(farewell(record))
      }),
    )
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }
}

/** The ledger lacks any policy that was changed while no provider ran. */
async function askCluster(engine: Engine, user: LedgerUser, isAttached: boolean): Promise<Map<string, boolean>> {
  const deployment = user.deployment.uid
  const provided = await resources.listLive(engine.store.sql, { deployment, owner: PROVIDER })
  if (!provided.some(holdsData)) return new Map()
  const core = await engine.plugins.load('core')
  try {
    return (await core?.askRetention?.(deploymentContext(engine, { ...user, deployment }), isAttached)) ?? new Map()
  } catch (error) {
    user.signal.throwIfAborted()
    user.progress(`The cluster cannot say what to retain, so its provider's last word counts: ${messageOf(error)}`)
    return new Map()
  }
}

/** A cluster that does not answer is no reason to go on paying for its machines. */
async function vacate(engine: Engine, user: LedgerUser, provided: ResourceRecord[]): Promise<void> {
  const nodes = provided.filter(({ kind, phase }) => kind === 'machine' && phase === 'ready').map(({ name }) => name)
  const context = deploymentContext(engine, { ...user, deployment: user.deployment.uid })
  try {
    await (await engine.plugins.load('core'))?.vacate?.(nodes, context)
  } catch (error) {
    user.signal.throwIfAborted()
    user.progress(`The nodes go with pods still on them: ${messageOf(error)}`)
  }
}

/** Either may ask for it to be kept. It also is when neither knows. An attached cluster alone can give it up. */
function isToKeep(record: ResourceRecord, wishes: Map<string, boolean>, isAttached: boolean): boolean {
  const { key, spec, state, phase } = record
  if (!holdsData(record) || state === null || phase === 'deleting') return false
  const opinions = [
    isAttached ? spec.retain || undefined : spec.retain,
    wishes.get(key),
    wishes.get(cloudIdOf(record) ?? ''),
  ]
  return opinions.includes(true) || (!opinions.includes(false) && phase !== 'lost')
}

function farewell(record: ResourceRecord): string {
  if (!record.adopted) return `Removed ${describe(record)}`
  return `Kept the ${record.kind} of ${userOf(record)}. Its id on ${record.cloud.iaas} is ${cloudIdOf(record)}`
}
