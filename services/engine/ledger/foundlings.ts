import type { Identified, JsonObject, ResourceRequest } from '../../../plugins/sdk/index.ts'
import { type DeploymentRecord, type ResourceRecord, resources } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { Secrecy } from '../secrecy.ts'
import { newRecord } from './intents.ts'
import { editLedger, getRecord, keyOf, PROVIDER } from './records.ts'
import { listAll, TAGGED, type TaggedKind } from './strays.ts'

// A ledger that has been restored lacks what was made after its snapshot, and still has what was removed.

/** It carries the deployment's tags, under a key that the ledger has never had. */
export type Foundling = { kind: TaggedKind; network: string; state: Identified }

/** `keys` are those of all that the clouds hold, known or not. */
export type Findings = { foundlings: Foundling[]; keys: Set<string> }

export async function findFoundlings(
  engine: Engine,
  { uid }: DeploymentRecord,
  signal: AbortSignal,
): Promise<Findings> {
  const { sql } = engine.store
  const findings: Findings = { foundlings: [], keys: new Set() }
  const secrecy = new Secrecy()
  async function search(network: ResourceRecord): Promise<void> {
    const { iaas } = await engine.clouds.account(network, secrecy)
    for (const kind of Object.keys(TAGGED) as TaggedKind[]) {
      for (const state of await listAll<Identified>(iaas[TAGGED[kind]], keyOf(engine, network).owner, signal)) {
        const isNew = !findings.keys.has(state.key) && !(await resources.find(sql, state.key))
        if (isNew) findings.foundlings.push({ kind, network: network.key, state })
        findings.keys.add(state.key)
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
  return editLedger(engine, { deployment: deployment.uid, write: engine.store.transaction }, async (edit) => {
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
    await edit.insert({ ...record, key: state.key, state, phase: 'ready', dueAt: null })
    return true
  })
}

/** Has all that the provider asked for looked up, and no disk taken for unused: it may have been written to since. */
export function doubtLedger(engine: Engine, { uid }: DeploymentRecord): Promise<void> {
  return editLedger(engine, { deployment: uid, write: engine.store.transaction }, async (edit) => {
    for (const record of await resources.listLive(edit.tx, { deployment: uid, owner: PROVIDER })) {
      const { provisional: _provisional, ...spec } = record.spec
      await edit.update(record, {
        spec,
        ...(record.phase === 'ready' && { checkWanted: true, dueAt: engine.clock.now() }),
      })
    }
  })
}
