import { z } from 'zod'
import { SLIPWAY_API } from '../../client/paths.ts'
import {
  cluster,
  clusterSample,
  etcdSnapshot,
  historyQuery,
  kubeconfig,
  loadsQuery,
  mixedImage,
  nodeLoad,
  poolBounds,
  upgrade,
} from '../../client/schemas/clusters.ts'
import { byId, id, itemsOf, mapping, text } from '../../client/schemas/common.ts'
import { resource } from '../../client/schemas/ledger.ts'
import { situationOf } from '../../engine/executions.ts'
import { isAttachedCluster } from '../../engine/ledger/clusters.ts'
import { setPoolBounds } from '../../engine/ledger/pool-bounds.ts'
import { Refusal } from '../../engine/refusal.ts'
import { upgradeParameters } from '../../engine/workflows/upgrade.ts'
import { planUpgrade } from '../../engine/workflows/upgrade-plan.ts'
import { blobs, etcdSnapshots } from '../../store/index.ts'
import { own, seenBlueprint, seenDeployment, workableDeployment } from '../access/ownership.ts'
import { issueKubeconfig } from '../clusters/accounts.ts'
import { historyOf } from '../clusters/history.ts'
import { mixedImagesIn } from '../clusters/images.ts'
import { kubernetesOf, standingCluster } from '../clusters/kubernetes.ts'
import { loadsOf } from '../clusters/loads.ts'
import { clusterStatus } from '../clusters/status.ts'
import { deploymentReadRoute } from '../http/reads.ts'
import { checked, type Route, route } from '../http/route.ts'
import { withUpload } from '../http/uploads.ts'
import { expiryOf, iso } from '../times.ts'
import { changeView, findingsView } from '../views/changes.ts'

const DEPLOYMENT = `${SLIPWAY_API}/deployments/:id`

const USUAL_LIFE = '+24h'

export const clusterRoutes: Route[] = [
  deploymentReadRoute({
    url: `${DEPLOYMENT}/cluster`,
    summary: "Get a cluster's pools, machines, cost, pending pods, decisions, load balancers and volumes",
    reply: cluster,
    read: clusterStatus,
  }),
  deploymentReadRoute({
    url: `${DEPLOYMENT}/cluster/loads`,
    summary: "Get what some nodes' pods have requested",
    query: loadsQuery,
    reply: itemsOf(nodeLoad),
    read: async (engine, deployment, { node }) => ({
      items: await loadsOf(await kubernetesOf(engine, deployment), node),
    }),
  }),
  deploymentReadRoute({
    url: `${DEPLOYMENT}/cluster/history`,
    summary: "Get a cluster's size and cost over time",
    query: historyQuery,
    reply: itemsOf(clusterSample),
    read: async (engine, deployment, { hours }) => ({ items: await historyOf(engine, deployment, hours) }),
  }),
  deploymentReadRoute({
    url: `${DEPLOYMENT}/cluster/mixed-images`,
    summary: "Get the tags that a cluster's pods run at more than one digest",
    reply: itemsOf(mixedImage),
    read: async (engine, deployment) => ({ items: await mixedImagesIn(await kubernetesOf(engine, deployment)) }),
  }),
  deploymentReadRoute({
    url: `${DEPLOYMENT}/cluster/snapshots`,
    summary: "List a cluster's etcd snapshots",
    reply: itemsOf(etcdSnapshot),
    read: async ({ store }, { uid }) => ({
      items: (await etcdSnapshots.ofDeployment(store.sql, uid)).map(({ id, at, reason, kubernetesVersion, size }) => ({
        id,
        taken_at: iso(at),
        reason,
        kubernetes_version: kubernetesVersion,
        size,
      })),
    }),
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/cluster/upgrade-plans`,
    summary: 'Say what the workflow upgrade_cluster would do with these parameters',
    access: 'user',
    audited: false,
    params: byId,
    body: mapping,
    reply: upgrade,
    async handle(call) {
      const deployment = await workableDeployment(call, call.params.id)
      const wish = checked(
        upgradeParameters,
        Object.fromEntries(Object.entries(call.body).filter(([, value]) => value !== null)),
      )
      if (wish.blueprint_id) await seenBlueprint(call, checked(id, wish.blueprint_id))
      const planned = await planUpgrade(await situationOf(call.engine, deployment), wish, true)
      const { from, to, isAttached, controlPlane, workers } = planned
      return {
        from,
        to,
        is_attached: isAttached,
        control_plane: controlPlane,
        workers,
        changes: planned.changes.map(changeView),
        ...findingsView(planned),
      }
    },
  }),
  route({
    method: 'PATCH',
    url: `${DEPLOYMENT}/cluster/pools/:pool`,
    summary: "Change a pool's bounds",
    access: 'user',
    params: byId.extend({ pool: text }),
    body: poolBounds,
    reply: resource,
    async handle(call) {
      const { engine, params, body } = call
      const deployment = await workableDeployment(call, params.id)
      await standingCluster(engine, deployment)
      return setPoolBounds(engine, deployment, { pool: params.pool, ...body })
    },
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/cluster/kubeconfigs`,
    summary: 'Issue a kubeconfig for oneself',
    access: 'viewer',
    params: byId,
    body: z.object({ expiration_date: text.nullish() }),
    reply: kubeconfig,
    async handle(call) {
      const { engine, caller, params, body } = call
      const deployment = own(caller, await seenDeployment(call, params.id))
      const now = engine.clock.now()
      const expiresAt = Math.min(expiryOf(body.expiration_date ?? USUAL_LIFE, now), caller.expiresAt ?? Infinity)
      if (isAttachedCluster(await standingCluster(engine, deployment))) {
        throw new Refusal(
          'illegal_action_error',
          `Slipway did not build the cluster of '${deployment.id}', and lets nobody into it. Ask its owner for a kubeconfig.`,
        )
      }
      return issueKubeconfig(engine, deployment, caller.user, expiresAt - now)
    },
  }),
  route({
    method: 'POST',
    url: `${DEPLOYMENT}/blobs`,
    summary: "Keep a file for a deployment's operations",
    access: 'user',
    params: byId,
    upload: {},
    reply: z.object({ digest: z.string() }),
    status: 201,
    async handle(call) {
      const { store, clock } = call.engine
      const { uid } = await workableDeployment(call, call.params.id)
      return withUpload(call, async ({ file, size }) => {
        if (size === 0) throw new Refusal('bad_parameters_error', 'The file is empty.')
        const digest = await blobs.digestOfFile(file)
        await blobs.putFile(store, file, { holder: uid, digest, createdAt: clock.now() })
        return { digest }
      })
    },
  }),
]
