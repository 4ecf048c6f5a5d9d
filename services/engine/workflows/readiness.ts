import type { JsonObject } from '../../../plugins/sdk/index.ts'
import { nodesOf, type Plan } from '../../dsl/index.ts'
import { type CloudReference, secrets } from '../../store/index.ts'
import type { Engine } from '../engine.ts'
import { messageOf, Refusal } from '../refusal.ts'
import { failureOf } from '../retry.ts'
import { Secrecy } from '../secrecy.ts'

const CHECK_TIMEOUT_MS = 60_000

/** A node's `cloud` property, if it names an IaaS. */
export function cloudReferenceOf({ cloud }: JsonObject): CloudReference | undefined {
  const isMapping = typeof cloud === 'object' && cloud !== null && !Array.isArray(cloud)
  return isMapping && typeof cloud.iaas === 'string' ? { ...cloud, iaas: cloud.iaas } : undefined
}

/** Refuses a plan whose secrets are missing or whose clouds cannot be used, before anything is made. */
export async function refuseUnready(engine: Engine, tenant: string, plan: Omit<Plan, 'instances'>): Promise<void> {
  const missing: string[] = []
  for (const name of plan.secrets) if (!(await secrets.find(engine.store.sql, tenant, name))) missing.push(name)
  if (missing.length > 0) {
    throw new Refusal(
      'unknown_deployment_secret_error',
      `These secrets are missing: ${missing.join(', ')}. Create each with \`slipway secrets create NAME -f FILE\`.`,
      { secrets: missing },
    )
  }

  const clouds = nodesOf(plan)
    .filter((node) => node.typeHierarchy.includes('slipway.nodes.Network'))
    .flatMap((node) => cloudReferenceOf(node.properties) ?? [])
  for (const cloud of new Map(clouds.map((reference) => [JSON.stringify(reference), reference])).values()) {
    const secrecy = new Secrecy()
    try {
      const { iaas } = await engine.clouds.account({ tenant, cloud }, secrecy)
      await iaas.check(AbortSignal.timeout(CHECK_TIMEOUT_MS))
    } catch (error) {
      // A passing fault is left to the workflow's retries.
      if (failureOf(error).kind !== 'transient')
        throw new Refusal('illegal_action_error', secrecy.redact(messageOf(error)))
    }
  }
}
