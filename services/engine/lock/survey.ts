import { hash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Json, JsonObject, Pin, Survey } from '../../../plugins/sdk/index.ts'
import { nodesOf, type Plan } from '../../dsl/index.ts'
import { blobs, keptValues, lockEntries, resources } from '../../store/index.ts'
import type { Deployment } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { plannedNodesOf } from '../forecast.ts'
import { getRecord, toResource } from '../ledger/records.ts'
import { messageOf } from '../refusal.ts'
import { Secrecy } from '../secrecy.ts'
import { timeoutSignal } from '../signals.ts'

/** An entry of a lock whose source means something else by now. */
export type Move = {
  name: string
  locked: Json
  upstream: Json
  movedBy: Pin['movedBy']
  /** Those that are updated in place when it moves. */
  nodes: string[]
}

/** A warning is about something that could not be resolved, and so stays as it is. */
export type Findings = { moves: Move[]; warnings: string[] }

/** A preview stores none of the files that it resolves. */
export type Subject = { engine: Engine; plan: Plan; deployment: Deployment | undefined; isPreview: boolean }

type Use = { pin: Pin; node: string }

const TIMEOUT_MS = 5 * 60_000

async function surveyOf(
  { engine, plan, deployment, isPreview }: Subject,
  locked: JsonObject,
  secrecy: Secrecy,
): Promise<Survey> {
  const { store, clock } = engine
  const uid = deployment?.record.uid ?? ''
  const put = async (content: string): Promise<string> =>
    isPreview
      ? hash('sha256', content)
      : blobs.putBytes(store, Buffer.from(content), { holder: uid, createdAt: clock.now() })
  return {
    nodes: plannedNodesOf(plan),
    lock: { get: async <Value extends Json>(name: string) => locked[name] as Value | undefined },
    blobs: { put },
    signal: timeoutSignal(TIMEOUT_MS),
    resources: (await resources.listLive(store.sql, { deployment: uid })).map(toResource),
    instancesOf: (node) => deployment?.instancesOf(node) ?? [],
    cloudOf: async (key) => (await engine.clouds.account(await getRecord(store.sql, key), secrecy)).iaas,
    async kubeconfig() {
      const kept = await keptValues.find(store.sql, uid, 'kubeconfig/admin')
      return kept && (secrecy.open({ $sealed: kept.sealed }, store.vault) as string)
    },
  }
}

/** Each node's are told by the plugin that creates it. */
async function usesIn(
  { engine, plan }: Subject,
  survey: Survey,
  isWanted: (plugin: string) => boolean,
): Promise<Map<string, Use[]>> {
  const creators = new Map(
    nodesOf(plan).map(({ id, operations }) => [id, operations['cloudify.interfaces.lifecycle.create']?.plugin ?? '']),
  )
  const uses = new Map<string, Use[]>()
  for (const node of survey.nodes) {
    const creator = creators.get(node.id) ?? ''
    const plugin = isWanted(creator) ? await engine.plugins.load(creator) : undefined
    for (const pin of (await plugin?.pinsOf?.(node, survey)) ?? []) {
      uses.set(pin.name, [...(uses.get(pin.name) ?? []), { pin, node: node.id }])
    }
  }
  return uses
}

type Question = {
  plugins?: string[]
  asks: (pin: Pin, isLocked: boolean) => boolean
}

/** Resolves again what a plan's nodes are built from, and says what differs from the deployment's lock. */
export async function surveyLock(
  subject: Subject,
  { plugins, asks }: Question,
): Promise<Findings & { locked: JsonObject }> {
  const { engine, deployment } = subject
  const secrecy = new Secrecy()
  const locked = deployment ? await lockEntries.ofDeployment(engine.store.sql, deployment.record.uid) : {}
  const survey = await surveyOf(subject, locked, secrecy)
  const findings: Findings = { moves: [], warnings: [] }

  async function look(name: string, all: Use[]): Promise<void> {
    const uses = all.filter(({ pin }) => asks(pin, (locked[name] ?? null) !== null))
    const pin = (uses.find((use) => use.pin.movedBy === 'refresh') ?? uses[0])?.pin
    if (!pin) return
    try {
      const upstream = await pin.resolve(locked[name])
      const nodes = uses.filter((use) => use.pin.isInPlace).map(({ node }) => node)
      if (upstream === undefined || isDeepStrictEqual(upstream, locked[name])) return
      findings.moves.push({ name, locked: locked[name] ?? null, upstream, movedBy: pin.movedBy, nodes })
    } catch (error) {
      const reason = secrecy.redact(messageOf(error))
      findings.warnings.push(pin.isOptional && !locked[name] ? reason : `${name} stays as it is locked. ${reason}`)
    }
  }
  const uses = await usesIn(subject, survey, (plugin) => plugins?.includes(plugin) ?? true)
  await Promise.all([...uses].map(([name, all]) => look(name, all)))
  findings.moves.sort((a, b) => a.name.localeCompare(b.name))
  return { ...findings, locked }
}

/** Names what the plan would leave floating. */
export async function floatingIn(subject: Omit<Subject, 'isPreview'>): Promise<string[]> {
  const asks: Question['asks'] = ({ isOptional = false }, isLocked) => isOptional && !isLocked
  return (await surveyLock({ ...subject, isPreview: true }, { plugins: ['kubernetes'], asks })).warnings.sort()
}
