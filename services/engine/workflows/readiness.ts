import type { Needs } from '../../../plugins/sdk/index.ts'
import { nodesOf, type Plan } from '../../dsl/index.ts'
import { secrets } from '../../store/index.ts'
import { describeCost, estimateCost } from '../cost.ts'
import type { Engine } from '../engine.ts'
import { needsByCloud } from '../forecast.ts'
import type { CloudLocator } from '../ledger/clouds.ts'
import { Refusal } from '../refusal.ts'
import { backoffMs, failureOf, retryAfterOf } from '../retry.ts'
import { Secrecy } from '../secrecy.ts'
import { timeoutSignal } from '../signals.ts'
import type { Run, Situation } from './workflow.ts'

const CHECK_TIMEOUT_MS = 60_000
const CHECK_ATTEMPTS = 3

const WHILE_ASLEEP =
  'This manager runs in the background of this computer. While that sleeps or is offline, the cluster serves on, but ' +
  'no node is added, repaired or removed, no load balancer changes, and no volume is made or moved. To move to a ' +
  'computer that stays on: run `slipway stop`, move the whole of SLIPWAY_HOME there, and run `slipway serve`.'

/** Refuses a plan whose secrets are missing or whose clouds cannot give what it needs, before anything is made. */
export async function refuseUnready(situation: Situation, plan: Plan): Promise<void> {
  const { engine, deployment } = situation
  const { tenant, uid } = deployment.record
  const missing: string[] = []
  for (const name of plan.secrets) if (!(await secrets.find(engine.store.sql, tenant, name))) missing.push(name)
  if (missing.length > 0) {
    throw new Refusal(
      'unknown_deployment_secret_error',
      `These secrets are missing: ${missing.join(', ')}. Create each with \`slipway secrets create NAME -f FILE\`.`,
      { secrets: missing },
    )
  }

  for (const { cloud, ...needs } of await needsByCloud(engine, plan)) {
    const live = await situation.liveResources()
    // A check that fails must not lock the uploaded plugin that failed it.
    const locator = { tenant, cloud, ...(live.length > 0 && { deployment: uid }) }
    await checkCloud(engine, locator, { ...needs, isUnderWay: live.some(({ kind }) => kind === 'machine') })
  }
}

/** A cloud that cannot be asked is refused too, or one throttled call would let everything through unchecked. */
async function checkCloud({ clouds, clock, random }: Engine, locator: CloudLocator, needs: Needs): Promise<void> {
  const secrecy = new Secrecy()
  for (let attempt = 1; ; attempt++) {
    try {
      const { iaas } = await clouds.account(locator, secrecy)
      return await iaas.check(timeoutSignal(CHECK_TIMEOUT_MS), needs)
    } catch (error) {
      const { kind, message } = failureOf(error)
      const pauseMs = retryAfterOf(error) ?? backoffMs(attempt, random)
      if (kind !== 'transient' || attempt === CHECK_ATTEMPTS || pauseMs > CHECK_TIMEOUT_MS) {
        const preface =
          kind === 'transient' ? `Nothing was changed, since ${locator.cloud.iaas} could not be checked: ` : ''
        throw new Refusal('illegal_action_error', preface + secrecy.redact(message))
      }
      await clock.sleep(pauseMs)
    }
  }
}

/** What someone who is about to rent machines should know. */
export async function forewarn(run: Run): Promise<void> {
  const { engine, deployment } = run
  const plan = deployment.toPlan()
  const { cost, trouble } = await estimateCost(engine, deployment.record.tenant, plan)
  if (trouble) run.log('warning', trouble)
  if (cost) run.log('info', describeCost(cost))
  const hasCluster = (): boolean =>
    nodesOf(plan).some(({ typeHierarchy }) => typeHierarchy.includes('slipway.nodes.NodePool'))
  if ((cost ?? trouble) && engine.settings.isEmbedded && hasCluster()) run.log('warning', WHILE_ASLEEP)
}
