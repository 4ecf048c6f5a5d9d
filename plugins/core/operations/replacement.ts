import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { z } from 'zod'
import { ClusterApi } from '../../kit/bootstrap/index.ts'
import { operationWith } from '../../kit/operations.ts'
import { poll } from '../../kit/poll.ts'
import { type Offering, type OperationContext, PluginError, type Resource } from '../../sdk/index.ts'
import { isOfKind, isWanted, type Made, made } from '../resources.ts'
import { allOfKind, ownResource } from './node.ts'

type Machine = Resource<'machine'>

const LOOK_EVERY_MS = 500
const LONGEST_MS = 60 * 60_000
/** The provider notes on a successor's Node why its predecessor stays, and takes that back within moments. */
const HELD_UP = 'slipway.io/held-up'
const HELD_UP_MS = 5000
const REPORT = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'slipway-status', namespace: 'kube-system' } }
const REPORT_WITHIN_MS = 15_000
const NAME_CHARACTERS = 'bcdfghjklmnpqrstvwxz2456789'

/** Its own kind if that is still to be had. Otherwise the cheapest that is no smaller, and best in the same zone. */
function successorOffering({ spec }: Machine, offerings: Offering[], takenHosts: Set<string>): Offering | undefined {
  const { cpuMillis = 0, memoryBytes = 0 } = offerings.find(({ type }) => type === spec.type)?.allocatable ?? {}
  const unlikeness = ({ zone, type, spot = false }: Offering): number =>
    4 * Number(zone !== spec.zone) + 2 * Number(type !== spec.type) + Number(spot !== (spec.spot ?? false))
  return offerings
    .filter(({ isHost, zone }) => !(isHost && takenHosts.has(zone)))
    .filter(({ allocatable }) => allocatable.cpuMillis >= cpuMillis && allocatable.memoryBytes >= memoryBytes)
    .sort((a, b) => unlikeness(a) - unlikeness(b) || a.pricePerHour - b.pricePerHour)[0]
}

async function orderSuccessor(old: Machine, pool: Made<'pool'>, context: OperationContext): Promise<Resource> {
  const all = await allOfKind('machine', context)
  const ordered = all.find(
    (one) => isWanted(one) && one.spec.purpose?.isUpgrade && one.spec.purpose.replaces.includes(old.key),
  )
  if (ordered) return ordered
  const offering = successorOffering(
    old,
    pool.state.offerings,
    new Set(all.map(({ state, spec }) => state?.zone ?? spec.zone)),
  )
  if (!offering)
    throw new PluginError(
      'invalid',
      `The pool ${pool.name} has no free machine that could take the place of ${old.name}.`,
    )
  const { type, zone, spot, pricePerHour } = offering
  const name = `${pool.name}-${Array.from({ length: 5 }, () => NAME_CHARACTERS[randomInt(NAME_CHARACTERS.length)]).join('')}`
  if (all.some((one) => one.name === name)) return orderSuccessor(old, pool, context)
  const purpose = { seats: {}, replaces: [old.key], isUpgrade: true }
  return context.ledger.provide({
    kind: 'machine',
    name,
    parent: pool.key,
    spec: { type, zone, ...(spot && { spot }), pricePerHour, purpose },
  })
}

/** The provider releases a machine that has failed at once, and says why in its report. */
async function lastWordOn(name: string, api: ClusterApi, signal: AbortSignal): Promise<string> {
  const reported = poll('its report', { everyMs: LOOK_EVERY_MS, withinMs: REPORT_WITHIN_MS, signal }, async () => {
    const decisions = String(Object((await api.find(REPORT))?.data).decisions).split('\n')
    return decisions.findLast((one) => one.includes(`"subject":"${name}"`))
  })
  return reported.then(
    (line) => String(JSON.parse(line).reason),
    () => 'it was released',
  )
}

async function heldUpAt(name: string, api: ClusterApi): Promise<string | undefined> {
  return Object((await api.find({ apiVersion: 'v1', kind: 'Node', metadata: { name } }))?.metadata.annotations)[HELD_UP]
}

/** Says why not, unless the old machine has gone. The provider drains it when the new one is Ready. */
async function awaitHandOver(
  { old, successor }: Record<'old' | 'successor', Resource>,
  api: ClusterApi,
  context: OperationContext,
): Promise<string | undefined> {
  const { ledger, signal } = context
  let [told, freeAt] = ['', Date.now()]
  for (
    const deadline = Date.now() + LONGEST_MS;
    Date.now() < deadline;
    await sleep(LOOK_EVERY_MS, undefined, { signal })
  ) {
    const machines = await ledger.list({ parent: old.parent ?? '' })
    const [leaving, coming] = [old, successor].map(({ key }) => machines.find((one) => one.key === key))
    if (!leaving || leaving.phase === 'deleting') return undefined
    const { message: trouble = told } = coming?.failure ?? {}
    if (!coming || !isWanted(coming))
      return `${successor.name} did not join: ${trouble || (await lastWordOn(successor.name, api, signal))}`
    if (trouble !== told) context.log('warning', `The machine ${successor.name}: ${trouble}`)
    told = trouble
    const heldUp = await heldUpAt(successor.name, api)
    if (!heldUp) freeAt = Date.now()
    else if (Date.now() - freeAt > HELD_UP_MS) return `${heldUp}.`
  }
  return 'it has not been replaced in an hour. `kubectl get events -A` may show a disruption budget that keeps its pods.'
}

export const replace = operationWith(z.object({ machine: z.string() }), async ({ machine: key }, context) => {
  const pool = await ownResource('pool', context)
  const old = (await context.ledger.list({ parent: pool?.key ?? '' }))
    .filter(isOfKind('machine'))
    .find((one) => one.key === key)
  if (!pool || !old || !isWanted(old)) return
  const successor = await orderSuccessor(old, made(pool, 'pool'), context)
  context.log('info', `Replacing ${old.name} with ${successor.name}`)
  const fault = await ClusterApi.use(context, (api) => awaitHandOver({ old, successor }, api, context))
  if (fault) throw new PluginError('invalid', `${old.name} stays, and the upgrade stops: ${fault}`)
})
