import type { ResourceKind } from '../../../plugins/sdk/index.ts'
import { type ResourceRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { refuseDisks } from '../workflows/hazards.ts'
import { release } from './intents.ts'
import { type LedgerUser, reach } from './operation-ledger.ts'
import { describe, editLedger, getRecord, PROVIDER } from './records.ts'

/** Machines go before attachments, so that no disk is pulled from under a running pod. Routes go with their machines. */
const ORDER: ResourceKind[] = ['load_balancer', 'machine', 'attachment', 'volume']

/** Stops hearing a cluster's provider, then removes all that it asked for. */
export async function withdrawProvider(engine: Engine, user: LedgerUser, deleteVolumes: boolean): Promise<void> {
  const deployment = user.deployment.uid
  const ledger = { deployment, write: user.write }

  // One transaction, so that no claim gets a disk between this look and the closing of the door.
  const provided = await editLedger(engine, ledger, async (edit) => {
    const live = await resources.listLive(edit.tx, { deployment })
    const records = live.filter((record) => record.owner === PROVIDER)
    if (!deleteVolumes) refuseDisks(records)
    for (const record of live) if (record.kind === 'cluster') await release(engine, edit, record)
    return records
  })

  const remove = async (record: ResourceRecord): Promise<void> => {
    await editLedger(engine, ledger, async (edit) => release(engine, edit, await getRecord(edit.tx, record.key)))
    await reach(engine, record.key, 'deleted', user)
    user.progress(`Removed ${describe(record)}`)
  }
  for (const kind of ORDER) {
    const outcomes = await Promise.allSettled(provided.filter((record) => record.kind === kind).map(remove))
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  }
}
