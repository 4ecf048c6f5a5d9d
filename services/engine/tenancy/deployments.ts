import { hash } from 'node:crypto'
import type { JsonObject, Tenancy } from '../../../plugins/sdk/index.ts'
import { plain } from '../../dsl/index.ts'
import { type DeploymentRecord, deployments, instances, labels, resources } from '../../store/index.ts'
import { Deployment, exists, type StoredPlan } from '../deployment.ts'
import { createDeployment, deleteDeployment } from '../deployments.ts'
import { evaluateIn } from '../evaluation.ts'
import { found } from '../refusal.ts'
import { hideSealed } from '../secrecy.ts'
import { USED_BY } from '../users-of.ts'
import { visibleBlueprint } from './blueprints.ts'
import { checkedId, type Errand, isMade, refuseForeign, visibilityFor, visible } from './errand.ts'
import { runToEnd } from './runs.ts'
import { secretsOf } from './secrets.ts'

/** Of the secrets that stand for a deployment's inputs. */
const prefixOf = (id: string): string => `input.${hash('sha256', id).slice(0, 12)}.`

/** Inputs are stored and shown as they are given, so one that holds a secret becomes a reference. */
async function asReferences(errand: Errand, id: string, inputs: JsonObject): Promise<JsonObject> {
  const safe: JsonObject = {}
  for (const [input, value] of Object.entries(inputs)) {
    const name = prefixOf(id) + input.replaceAll(/[^\w.-]/g, (character) => `_${character.charCodeAt(0)}`)
    const isSecret = errand.secrecy.holdsSecret(value)
    if (isSecret) await secretsOf(errand).put({ name, value, hidden: true, replace: true })
    safe[input] = isSecret ? { get_secret: name } : value
  }
  return safe
}

export function deploymentsOf(errand: Errand): Tenancy['deployments'] {
  const { engine, caller, secrecy, write } = errand
  const { store, clock } = engine
  const { sql } = store
  const find = async (id: string): Promise<DeploymentRecord | undefined> =>
    visible(errand, await deployments.find(sql, caller.tenant, id))
  const get = async (id: string): Promise<DeploymentRecord> => found(await find(id), 'Deployment', id)
  const planOf = ({ uid }: DeploymentRecord): Promise<StoredPlan> => deployments.plan(sql, uid)
  async function workable(id: string): Promise<DeploymentRecord> {
    const record = await get(id)
    refuseForeign(errand, record, `The deployment '${id}'`)
    return record
  }

  return {
    async find(id) {
      const record = await find(id)
      if (!record) return undefined
      const states = await instances.states(sql, record.uid)
      const live = await resources.listLive(sql, { deployment: record.uid })
      return {
        blueprintId: record.blueprintId,
        inputs: plain((await planOf(record)).inputs) as JsonObject,
        labels: (await labels.of(sql, record.uid)).map(({ key, value }) => ({ key, value })),
        isInstalled: states.every((state) => state === 'started'),
        hasRemains: live.length > 0 || states.some(exists),
        holdsData: live.some(({ kind, adopted }) => (kind === 'volume' || kind === 'cluster') && !adopted),
      }
    },
    async create({ id, blueprintId, inputs, labels }) {
      if (await deployments.find(sql, caller.tenant, checkedId(id, 'deployment'))) return false
      found(await visibleBlueprint(errand, blueprintId), 'Blueprint', blueprintId)
      const request = { id, blueprintId, labels, inputs: await asReferences(errand, id, inputs) }
      return isMade(createDeployment(engine, caller, { ...request, visibility: visibilityFor(errand) }))
    },
    async remove(id) {
      const record = await workable(id)
      const names = (await planOf(record)).secrets.filter((name) => name.startsWith(prefixOf(id)))
      await deleteDeployment(engine, record, false)
      for (const name of names) await secretsOf(errand).remove(name)
    },
    async setUsed(id, isUsed) {
      const record = await find(id)
      if (!record) return
      const mark = { key: USED_BY, value: `${errand.deployment.uid}/${errand.instance}` }
      await write(async (tx) => {
        await deployments.lock(tx, record.uid)
        const others = (await labels.of(tx, record.uid)).filter(
          ({ key, value }) => key !== mark.key || value !== mark.value,
        )
        await labels.replace(tx, record.uid, isUsed ? [...others, mark] : others, {
          createdBy: caller.user,
          createdAt: clock.now(),
        })
      })
    },
    async evaluate(id, section) {
      const deployment = await Deployment.load(sql, await get(id))
      const declared = Object.entries(deployment.plan[section]).map(([name, { value }]) => [name, value])
      // In a list, so that no set of names can be taken for a call.
      return Object.fromEntries((await evaluateIn({ store, secrecy, deployment }, declared)) as [string, never][])
    },
    async instances(id) {
      const deployment = await Deployment.load(sql, await get(id))
      return deployment.instances.map(({ id, nodeId, state, runtimeProperties, placement }) => ({
        id,
        nodeId,
        state,
        relationships: placement.relationships.map((link) => ({ ...link })),
        runtimeProperties:
          deployment.record.tenant === caller.tenant
            ? secrecy.openAll(runtimeProperties, store.vault)
            : hideSealed(runtimeProperties),
      }))
    },
    async run(id, run) {
      const { inputs } = run.parameters
      const parameters = inputs
        ? { ...run.parameters, inputs: await asReferences(errand, id, Object(inputs)) }
        : run.parameters
      await runToEnd(errand, await workable(id), { ...run, parameters })
    },
  }
}
