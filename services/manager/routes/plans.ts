import type { z } from 'zod'
import type { Plan } from '../../client/index.ts'
import { SLIPWAY_API } from '../../client/paths.ts'
import { planParams, planQuestion } from '../../client/schemas/blueprints.ts'
import { byId } from '../../client/schemas/common.ts'
import { plan } from '../../client/schemas/deployments.ts'
import type { Blueprint } from '../../dsl/index.ts'
import { type Archive, modelOf, readArchive } from '../../engine/blueprints.ts'
import { describeCost, estimateCost } from '../../engine/cost.ts'
import { preview } from '../../engine/preview.ts'
import { blobs, blueprints, type DeploymentRecord, deployments } from '../../store/index.ts'
import { own, seen, seenBlueprint } from '../access/ownership.ts'
import { lackingSecrets } from '../access/secrets.ts'
import { type Call, checked, type Route, route } from '../http/route.ts'
import { withUpload } from '../http/uploads.ts'
import { archiveOf } from '../package-source.ts'
import { warningsOf } from '../views/blueprints.ts'
import { changeView } from '../views/changes.ts'

type Question = z.infer<typeof planQuestion>

async function deploymentIn(
  { engine, caller }: Call,
  { deployment_id: id }: Question,
): Promise<DeploymentRecord | undefined> {
  const existing = id && (await deployments.find(engine.store.sql, caller.tenant, id))
  return existing ? own(caller, seen(caller, existing, 'Deployment', id)) : undefined
}

/** The package that a deployment has already is not read again, so its imports stay as they are locked. */
async function lockedModel(call: Call, question: Question, archive: Archive): Promise<Blueprint | undefined> {
  const deployment = await deploymentIn(call, question)
  if (!deployment) return undefined
  const { uid, digest, mainFile } = await blueprints.get(call.engine.store.sql, deployment.blueprint)
  const isSame =
    mainFile === (archive.mainFile ?? 'blueprint.yaml') && digest === (await blobs.digestOfFile(archive.file))
  return isSame ? modelOf(call.engine, uid) : undefined
}

async function planOf(call: Call, blueprint: Blueprint, question: Question): Promise<Plan> {
  const { engine, caller } = call
  const { inputs, skip_cost } = question
  const previewed = await preview(engine, blueprint, inputs, await deploymentIn(call, question))
  const { cost, trouble } = skip_cost ? {} : await estimateCost(engine, caller.tenant, previewed.plan)
  return {
    changes: previewed.changes.map(changeView),
    warnings: [...previewed.warnings, ...(trouble ? [trouble] : [])],
    missing_secrets: await lackingSecrets(call, previewed.plan.secrets),
    ...(cost && { cost_per_hour: { ...cost, description: describeCost(cost) } }),
  }
}

export const planRoutes: Route[] = [
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/plans`,
    summary: 'Say what installing a package would change',
    access: 'user',
    audited: false,
    upload: { form: planParams },
    reply: plan,
    handle: (call) =>
      withUpload(call, async (received) => {
        const params = checked(planParams, received.fields)
        const archive = await archiveOf(call, received, params)
        const locked = await lockedModel(call, params, archive)
        if (locked) return planOf(call, locked, params)
        const read = await readArchive(call.engine, call.caller, archive)
        const planned = await planOf(call, read.blueprint, params)
        return { ...planned, warnings: [...warningsOf(read.warnings), ...planned.warnings] }
      }),
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/blueprints/:id/plans`,
    summary: 'Say what installing a blueprint would change',
    access: 'user',
    audited: false,
    params: byId,
    body: planQuestion,
    reply: plan,
    async handle(call) {
      const { uid } = await seenBlueprint(call, call.params.id)
      return planOf(call, await modelOf(call.engine, uid), call.body)
    },
  }),
]
