import { type Json, type JsonObject, PluginError } from '../../plugins/sdk/index.ts'
import { asCall, evaluate, type RuntimeInstance, type RuntimeScope } from '../dsl/index.ts'
import { deployments, type Store, secrets } from '../store/index.ts'
import { Deployment, type LiveInstance, planned } from './deployment.ts'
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
    secret: (name) => readSecret(store, tenant, name, open),
  }))
}

async function tracked(
  value: Json,
  store: Store,
  secrecy: Secrecy,
  scope: (open: Open) => RuntimeScope,
): Promise<Json> {
  if (typeof value !== 'object' || value === null) return value
  let touchedSecret = false
  const result = await evaluate(
    value,
    scope((sealed) => {
      touchedSecret = true
      return secrecy.open(sealed, store.vault)
    }),
  )
  if (!touchedSecret) return result
  // Only the calls that read a secret give one: a user name beside a password stays readable.
  if (asCall(value)) secrecy.learn(result)
  else for (const part of Object.values(value)) await tracked(part, store, secrecy, scope)
  return result
}

async function readSecret(store: Store, tenant: string, name: string, open: Open): Promise<Json | undefined> {
  const secret = await secrets.find(store.sql, tenant, name)
  return secret && open({ $sealed: secret.sealed })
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
      deployment: { id: record.id, name: record.id, blueprint: record.blueprintId, owner: record.createdBy },
    },
    node: (id) => deployment.findNode(id),
    instance(id) {
      const instance = deployment.findInstance(id)
      return instance && runtime(instance)
    },
    instancesOf: (nodeId) => deployment.instancesOf(nodeId).map(runtime),
    secret: (name) => readSecret(store, record.tenant, name, open),
    label: (key) => plan.labels[key]?.map(String),
    async capabilities(id) {
      const path = [...askers, record.id]
      if (path.includes(id))
        throw new PluginError('invalid', `Capabilities form a cycle: ${[...path, id].join(' → ')}.`)
      const other = await deployments.find(store.sql, record.tenant, id)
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
