import { z } from 'zod'
import { areNeighbours, FIRST_VERSION, VERSION } from '../../../plugins/sdk/release.ts'
import { SLIPWAY_API } from '../../client/paths.ts'
import { byId, flag, id, itemsOf } from '../../client/schemas/common.ts'
import { adoption, ledgerUpdate, resource, resourceRequest, sweep as sweepReply } from '../../client/schemas/ledger.ts'
import { releaseResource, requestCheck, requestResource, watchResources } from '../../engine/ledger/provider-ledger.ts'
import { toResource } from '../../engine/ledger/records.ts'
import { sweep } from '../../engine/ledger/strays.ts'
import { Refusal } from '../../engine/refusal.ts'
import { deployments, maySee, type ResourceRecord, resources } from '../../store/index.ts'
import { reachOf } from '../access/guard.ts'
import { seenDeployment, workableDeployment } from '../access/ownership.ts'
import { refuseIfIdle } from '../http/mount.ts'
import { deploymentReadRoute } from '../http/reads.ts'
import { type Call, type Route, route, signalOf } from '../http/route.ts'

const DEPLOYMENT = `${SLIPWAY_API}/deployments/:id`

const byKey = byId.extend({ key: id })

const filter = z.object({ deployment_id: id.optional(), kind: id.optional() })

async function seenResources(call: Call<unknown, z.infer<typeof filter>>): Promise<ResourceRecord[]> {
  const { engine, caller } = call
  const { sql } = engine.store
  const { deployment_id: deploymentId, ...kind } = call.query
  if (deploymentId)
    return resources.listLive(sql, { ...kind, deployment: (await seenDeployment(call, deploymentId)).uid })
  const live = await resources.listLive(sql, { ...kind, tenant: caller.tenant })
  const seen = new Set<string>()
  for (const uid of new Set(live.map((record) => record.deployment))) {
    const deployment = await deployments.findByUid(sql, uid)
    if (deployment && maySee(reachOf(caller), deployment)) seen.add(uid)
  }
  return live.filter((record) => seen.has(record.deployment))
}

/** A provider changes nothing until it has the ledger, so this is the one door to keep. */
function refuseDistant(release: string): void {
  if (areNeighbours(release, VERSION)) return
  throw new Refusal(
    'illegal_action_error',
    `The provider is of Slipway ${release}, and the manager of ${VERSION}. They work together across one release only. Run the provider of ${VERSION}.`,
  )
}

/** What was adopted from the start has no spec. */
const isMadeHere = ({ spec }: ResourceRecord): boolean => Object.keys(spec).length > 0

export const ledgerRoutes: Route[] = [
  route({
    method: 'GET',
    url: `${SLIPWAY_API}/resources`,
    summary: 'List the live resources in the ledger',
    access: 'viewer',
    query: filter,
    reply: itemsOf(resource),
    handle: async (call) => ({ items: (await seenResources(call)).map(toResource) }),
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/sweeps`,
    summary: 'Find, or delete, what carries our tags and has no owner',
    access: 'admin',
    body: z.object({ delete: flag }),
    reply: sweepReply,
    isHarmless: true,
    async handle(call) {
      if (call.body.delete) await refuseIfIdle(call.engine)
      return sweep(call.engine, call.caller.tenant, call.body.delete, signalOf(call))
    },
  }),
  route({
    method: 'GET',
    url: `${DEPLOYMENT}/ledger`,
    summary: "Watch a deployment's resources",
    access: 'provider',
    params: byId,
    query: z.object({
      release: z
        .string()
        .regex(/^\d{1,6}\.\d{1,6}\.\d{1,6}[\w.+-]{0,40}$/)
        .optional(),
    }),
    reply: ledgerUpdate,
    stream: 'lines',
    async handle(call) {
      // The first release's provider names none. Nor does a user's own program.
      refuseDistant(call.query.release ?? (call.caller.provides ? FIRST_VERSION : VERSION))
      // A provider would bring its cluster in line with a ledger that is out of date.
      await refuseIfIdle(call.engine)
      return watchResources(call.engine, (await seenDeployment(call, call.params.id)).uid, signalOf(call))
    },
  }),
  deploymentReadRoute({
    url: `${DEPLOYMENT}/retained`,
    summary: 'List the disks and snapshots that an uninstall kept, because they were under Retain',
    reply: itemsOf(resource),
    read: async ({ store }, { uid }) => ({
      items: (await resources.abandoned(store.sql, uid)).filter(isMadeHere).map(toResource),
    }),
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/resources`,
    summary: 'Ask for a resource for a cluster',
    access: 'provider',
    params: byId,
    body: resourceRequest,
    reply: resource,
    handle: async (call) => requestResource(call.engine, await workableDeployment(call, call.params.id), call.body),
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/adoptions`,
    summary: 'Ask for the use of an existing disk or snapshot',
    access: 'provider',
    params: byId,
    body: adoption,
    reply: resource,
    handle: async (call) => requestResource(call.engine, await workableDeployment(call, call.params.id), call.body),
  }),
  route({
    method: 'DELETE',
    url: `${DEPLOYMENT}/resources/:key`,
    summary: 'Release a resource of a cluster',
    access: 'provider',
    params: byKey,
    reply: resource,
    handle: async (call) =>
      releaseResource(call.engine, await workableDeployment(call, call.params.id), call.params.key),
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/resources/:key/check`,
    summary: 'Have a resource looked up in its cloud',
    access: 'provider',
    audited: false,
    params: byKey,
    reply: resource,
    handle: async (call) => requestCheck(call.engine, await workableDeployment(call, call.params.id), call.params.key),
  }),
]
