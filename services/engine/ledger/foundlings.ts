import type { Identified, JsonObject, ResourceRequest } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, type ResourceRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { Secrecy } from '../secrecy.ts'
import { editLedger } from './edit.ts'
import { newRecord } from './intents.ts'
import { cloudIdOf, getRecord, keyOf, PROVIDER } from './records.ts'
import { listAll, TAGGED, type TaggedKind } from './strays.ts'

// A ledger that has been restored lacks what was made after its snapshot, and still has what was removed.

/** It carries the deployment's tags, under a key that the ledger has never had. */
export type Foundling = { kind: TaggedKind; network: string; state: Identified }

export type Findings = {
  foundlings: Foundling[]
  /** Each has a row's key, and stands in place of the one that the row names. */
  remade: Identified[]
  /** Of all that the clouds hold, known or not. */
  keys: Set<string>
}

/** The owner of a row that only keeps a sweep from deleting data. */
const NOBODY = 'unknown'

export async function findFoundlings(
  engine: Engine,
  { uid }: DeploymentRecord,
  signal: AbortSignal,
): Promise<Findings> {
  const { sql } = engine.store
  const findings: Findings = { foundlings: [], remade: [], keys: new Set() }
  const secrecy = new Secrecy()
  async function search(network: ResourceRecord): Promise<void> {
    const { iaas } = await engine.clouds.account(network, secrecy)
    for (const kind of Object.keys(TAGGED) as TaggedKind[]) {
      const listed = await listAll<Identified>(iaas[TAGGED[kind]], keyOf(engine, network).owner, signal)
      const ids = new Set<unknown>(listed.map(({ id }) => id))
      for (const state of listed) {
        if (findings.keys.has(state.key)) continue
        findings.keys.add(state.key)
        const record = await resources.find(sql, state.key)
        if (!record || record.owner === NOBODY) findings.foundlings.push({ kind, network: network.key, state })
        else if (['ready', 'lost'].includes(record.phase) && !ids.has(cloudIdOf(record))) findings.remade.push(state)
      }
    }
  }
  for (const network of await resources.listLive(sql, { deployment: uid, kind: 'network' })) {
    await search(network).catch((error: unknown) => {
      throw new Refusal(
        'unreachable_error',
        `${network.cloud.iaas} cannot be listed: ${secrecy.redact(messageOf(error))}`,
      )
    })
  }
  return findings
}

/** Gives it a row under its own key, as the provider's. False when its name is that of one which still exists. */
export function enrol(
  engine: Engine,
  deployment: DeploymentRecord,
  request: ResourceRequest,
  { state, keys }: { state: Identified; keys: Set<string> },
): Promise<boolean> {
  return editLedger(engine, { deployment: deployment.uid }, async (edit) => {
    const [namesake] = await resources.listLive(edit.tx, {
      deployment: deployment.uid,
      kind: request.kind,
      name: request.name,
    })
    if (namesake && keys.has(namesake.key)) return false
    // The former manager has replaced it.
    if (namesake) await edit.update(namesake, { phase: 'deleted', dueAt: null })
    const { cloud } = await getRecord(edit.tx, request.parent ?? '')
    const record = newRecord(engine, { deployment, owner: PROVIDER, request }, cloud, request.spec as JsonObject)
    const row = { ...record, key: state.key, state, phase: 'ready', dueAt: null } as const
    const retained = await resources.find(edit.tx, state.key)
    await (retained ? edit.update(retained, row) : edit.insert(row))
    return true
  })
}

/** Records a disk or a snapshot as an uninstall does one that it keeps. It may hold the only copy of something. */
export async function retain(engine: Engine, deployment: DeploymentRecord, found: Foundling): Promise<void> {
  const { kind, network, state } = found
  if (kind !== 'volume' && kind !== 'snapshot') return
  await editLedger(engine, { deployment: deployment.uid }, async (edit) => {
    if (await resources.find(edit.tx, state.key)) return
    const request = { kind, name: state.key, parent: network } as ResourceRequest
    const record = newRecord(
      engine,
      { deployment, owner: NOBODY, request },
      (await getRecord(edit.tx, network)).cloud,
      {},
    )
    await edit.insert({ ...record, key: state.key, state, phase: 'deleted', adopted: true, dueAt: null })
  })
}

export function takeAsRemade(engine: Engine, { uid }: DeploymentRecord, state: Identified): Promise<ResourceRecord> {
  return editLedger(engine, { deployment: uid }, async (edit) =>
    edit.update(await getRecord(edit.tx, state.key), { state, phase: 'ready' }),
  )
}

/** Has all that the provider asked for looked up, and no disk taken for unused: it may have been written to since. */
export function doubtLedger(engine: Engine, { uid }: DeploymentRecord): Promise<void> {
  return editLedger(engine, { deployment: uid }, async (edit) => {
    for (const record of await resources.listLive(edit.tx, { deployment: uid, owner: PROVIDER })) {
      const { provisional: _provisional, ...spec } = record.spec
      await edit.update(record, {
        spec,
        ...(record.phase === 'ready' && { checkWanted: true, dueAt: engine.clock.now() }),
      })
    }
  })
}
