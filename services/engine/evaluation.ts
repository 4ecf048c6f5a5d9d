import { type Json, type JsonObject, PluginError } from '../../plugins/sdk/index.ts'
import { evaluate, type RuntimeInstance, type RuntimeScope } from '../dsl/index.ts'
import { deployments, labels, maySee, type Owned, type Store, secrets } from '../store/index.ts'
import { Deployment, type LiveInstance, planned } from './deployment.ts'
import { reachOf } from './reach.ts'
import { isSealed, type Secrecy } from './secrecy.ts'

/** Whose operation it is. An output has none. */
export type Viewpoint = Pick<RuntimeScope, 'self' | 'source' | 'target'>

/** Opens a sealed value for an expression, which makes that expression's result a secret too. */
type Open = (sealed: Json) => Json

type Evaluation = { store: Store; secrecy: Secrecy; deployment: Deployment; viewpoint?: Viewpoint }

/** Resolves the functions in a value of a deployment's plan. `secrecy` learns all that came from a secret. */
export function evaluateIn({ store, secrecy, deployment, viewpoint }: Evaluation, value: Json): Promise<Json> {
  return tracked(value, store, secrecy, (open) => ({ ...scopeOf(store, deployment, open, []), ...viewpoint }))
}

/** For a cloud's settings, which must still work when their deployment is gone. */
export function evaluateWithSecrets(value: Json, store: Store, tenant: string, secrecy: Secrecy): Promise<Json> {
  const refuse = (): never => {
    throw new PluginError('invalid', "A cloud's settings can use inputs, properties and secrets, and nothing else.")
  }
  return tracked(value, store, secrecy, (open) => ({
    inputs: {},
    get sys() {
      return refuse()
    },
    node: refuse,
    instance: refuse,
    instancesOf: refuse,
    capabilities: refuse,
    label: refuse,
    async secret(name) {
      const secret = await secrets.find(store.sql, tenant, name)
      return secret && open({ $sealed: secret.sealed })
    },
  }))
}

function tracked(value: Json, store: Store, secrecy: Secrecy, scope: (open: Open) => RuntimeScope): Promise<Json> {
  return secrecy.track(value, (part, touch) =>
    evaluate(
      part,
      scope((sealed) => {
        touch()
        return secrecy.open(sealed, store.vault)
      }),
    ),
  )
}

/** A deployment reaches what its creator may see, so that a blueprint is no way to someone else's private things. */
export async function usableBy<Thing extends Owned>(
  store: Store,
  user: Owned,
  thing: Thing | undefined,
): Promise<Thing | undefined> {
  if (thing?.visibility !== 'private') return thing
  return maySee(await reachOf(store.sql, { tenant: user.tenant, user: user.createdBy }), thing) ? thing : undefined
}

/** `askers` are the deployments that wait for this one's capabilities. */
function scopeOf(store: Store, deployment: Deployment, open: Open, askers: string[]): RuntimeScope {
  const { record, plan } = deployment
  const runtime = (instance: LiveInstance): RuntimeInstance => ({
    ...planned(instance),
    runtimeProperties: openedOnRead(instance.runtimeProperties, open),
  })
  return {
    inputs: plan.inputs,
    sys: {
      tenant: { name: record.tenant },
      deployment: { id: record.id, name: record.displayName, blueprint: record.blueprintId, owner: record.createdBy },
    },
    node: (id) => deployment.findNode(id),
    instance(id) {
      const instance = deployment.findInstance(id)
      return instance && runtime(instance)
    },
    instancesOf: (nodeId) => deployment.instancesOf(nodeId).map(runtime),
    async secret(name) {
      const secret = await usableBy(store, record, await secrets.find(store.sql, record.tenant, name))
      return secret && open({ $sealed: secret.sealed })
    },
    async label(key) {
      const stored = (await labels.of(store.sql, record.uid)).filter((label) => label.key === key.toLowerCase())
      return stored.length > 0 ? stored.map((label) => label.value) : plan.labels[key]?.map(String)
    },
    async capabilities(id) {
      const path = [...askers, record.id]
      if (path.includes(id))
        throw new PluginError('invalid', `Capabilities form a cycle: ${[...path, id].join(' → ')}.`)
      const other = await usableBy(store, record, await deployments.find(store.sql, record.tenant, id))
      if (!other) return undefined
      const provider = await Deployment.load(store.sql, other)
      const scope = scopeOf(store, provider, open, path)
      const values: JsonObject = {}
      for (const [name, { value }] of Object.entries(provider.plan.capabilities))
        values[name] = await evaluate(value, scope)
      return values
    },
  }
}

function openedOnRead(stored: JsonObject, open: Open): JsonObject {
  const properties = { ...stored }
  for (const [name, value] of Object.entries(stored)) {
    if (isSealed(value)) Object.defineProperty(properties, name, { enumerable: true, get: () => open(value) })
  }
  return properties
}
