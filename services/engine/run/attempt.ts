import { join, posix } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import {
  type JsonObject,
  type LogLevel,
  type NodeInstance,
  type Occasion,
  type OperationContext,
  PluginError,
} from '../../../plugins/sdk/index.ts'
import {
  BlueprintError,
  locateResource,
  type Operation,
  type PluginDeclaration,
  relationshipOf,
} from '../../dsl/index.ts'
import { fetchText } from '../../packages/index.ts'
import { blueprints, labels } from '../../store/index.ts'
import { getBlueprint, modelOf } from '../blueprints.ts'
import type { Deployment, LiveInstance } from '../deployment.ts'
import { deploymentContext } from '../deployment-context.ts'
import { evaluateIn, type Viewpoint } from '../evaluation.ts'
import { cloudReferenceOf } from '../forecast.ts'
import { type LedgerUser, operationLedger } from '../ledger/operation-ledger.ts'
import { packageRoot } from '../package-cache.ts'
import { messageOf } from '../refusal.ts'
import { failureOf } from '../retry.ts'
import { Secrecy } from '../secrecy.ts'
import { tenancyOf } from '../tenancy/index.ts'
import type { Task } from '../workflows/graph.ts'
import { boundedLog } from './bounded-log.ts'
import type { RunSetting } from './setting.ts'

type Setting = Omit<RunSetting, 'halt' | 'abort'> & {
  deployment: Deployment
  task: Task
  /** The same on each attempt, and after a crash. */
  taskId: string
  retries: { made: number; allowed: number }
  signal: AbortSignal
  log: (level: LogLevel, message: string) => void
}

/** `plugin` is the built-in one that carries the operation out. */
type Assignment = {
  plugin: string
  operation: Operation
  declaration: PluginDeclaration | undefined
  isOnHost: boolean
}

/** An instance that the operation can change. `before` is what its runtime properties were when it last saved or read them. */
type Loan = { instance: LiveInstance; before: JsonObject; view: NodeInstance }

const copyOf = (properties: JsonObject): JsonObject => JSON.parse(JSON.stringify(properties))

/** One try at a task: the context that its operation sees, and the secrets that it has seen. */
export class Attempt {
  readonly secrecy = new Secrecy()
  readonly #setting: Setting
  readonly #log: Setting['log']
  readonly #loans = new Map<string, Loan>()

  constructor(setting: Setting) {
    this.#setting = setting
    this.#log = boundedLog(setting.log, (text) => this.secrecy.redact(text))
  }

  async evaluate(value: JsonObject, viewpoint = this.#viewpoint()): Promise<JsonObject> {
    const { engine, deployment } = this.#setting
    try {
      return (await evaluateIn(
        { store: engine.store, secrecy: this.secrecy, deployment, viewpoint },
        value,
      )) as JsonObject
    } catch (error) {
      throw new PluginError(error instanceof BlueprintError ? 'invalid' : failureOf(error).kind, messageOf(error))
    }
  }

  ledgerUser(instance: LiveInstance): LedgerUser {
    const { deployment, write, signal } = this.#setting
    const cloud = cloudReferenceOf(deployment.nodeOf(instance).properties)
    const progress = (message: string): void => this.#log('info', message)
    return { deployment: deployment.record, owner: instance.id, cloud, write, signal, secrecy: this.secrecy, progress }
  }

  context(assignment: Assignment): OperationContext {
    const { engine, deployment, task, taskId, journal, write, signal } = this.#setting
    const { record } = deployment
    const { secrecy } = this
    const source = this.#lend(task.instance).view
    const relationship = task.link && { source, target: this.#lend(task.link.targetId).view }
    const instance = task.link?.side === 'target' && relationship ? relationship.target : source
    const user = this.ledgerUser(deployment.instance(instance.id))
    const log = this.#log
    const packageFile = (path: string): Promise<string> => this.#packageFile(path)
    const caller = { tenant: record.tenant, user: record.createdBy }
    // The spread comes last: an object that starts with one gets new shapes each time, which slows an install by a third.
    return {
      log,
      packageFile,
      host: engine.plugins.host(assignment.plugin, user.progress),
      deploymentId: record.id,
      instance,
      relationship,
      occasion: this.#occasion(assignment),
      ledger: operationLedger(engine, user),
      tenancy: tenancyOf({
        log,
        packageFile,
        engine,
        caller,
        deployment: record,
        instance: instance.id,
        taskId,
        secrecy,
        write,
        signal,
      }),
      instanceOf: (id) => this.#lend(id).view,
      save: () => (this.collect(), journal.flush()),
      refresh: (id) => this.#refresh(this.#lend(id)),
      conceal: (value) => secrecy.learn(value),
      holdsSecret: (value) => secrecy.holdsSecret(value),
      labels: () => labels.of(engine.store.sql, record.uid),
      fetchText: (url) => fetchText(url, { allow: engine.settings.fetchAllow, signal }),
      ...deploymentContext(engine, { deployment: record.uid, write, secrecy, signal }),
    }
  }

  /** Journals the runtime properties that the operation changed, and only those: others may be changing the rest. */
  collect(): void {
    const { engine, journal } = this.#setting
    for (const loan of this.#loans.values()) {
      const { instance, before } = loan
      const after = loan.view.runtimeProperties
      const names = [...new Set([...Object.keys(before), ...Object.keys(after)])]
      const changed = names.filter((name) => !isDeepStrictEqual(before[name], after[name]))
      if (changed.length === 0) continue
      loan.before = copyOf(after)
      const properties = new Map(Object.entries(instance.runtimeProperties))
      for (const name of changed) {
        const value = Object.hasOwn(loan.before, name) ? loan.before[name] : undefined
        if (value === undefined) properties.delete(name)
        else properties.set(name, this.secrecy.protect(value, engine.store.vault))
      }
      instance.runtimeProperties = Object.fromEntries(properties)
      journal.instance(instance)
    }
  }

  #occasion({ operation, declaration, isOnHost }: Assignment): Occasion {
    const { execution, deployment, task, retries } = this.#setting
    const { record, plan } = deployment
    return {
      tenant: record.tenant,
      blueprintId: record.blueprintId,
      deployment: { uid: record.uid, name: record.displayName, creator: record.createdBy },
      execution: {
        id: execution.id,
        workflow: execution.workflow,
        parameters: execution.parameters,
        user: execution.createdBy,
      },
      operation: {
        name: task.operation ?? operation.task,
        task: operation.task,
        retryNumber: retries.made,
        maxRetries: retries.allowed,
        hasTimeout: Boolean(operation.timeout),
        isOnHost,
      },
      plugin: {
        name: operation.plugin,
        packageName: declaration?.packageName ?? null,
        packageVersion: declaration?.packageVersion ?? null,
      },
      settings: async () => ({
        resourceTags: await this.evaluate(plan.resourceTags),
        pluginProperties: await this.evaluate(declaration?.properties ?? {}),
      }),
    }
  }

  #viewpoint(): Viewpoint {
    const { instance, link } = this.#setting.task
    return link ? { source: instance, target: link.targetId } : { self: instance }
  }

  #refresh(loan: Loan): void {
    const { runtimeProperties } = loan.view
    loan.before = this.secrecy.openAll(loan.instance.runtimeProperties, this.#setting.engine.store.vault)
    for (const name of Object.keys(runtimeProperties)) delete runtimeProperties[name]
    Object.defineProperties(runtimeProperties, Object.getOwnPropertyDescriptors(copyOf(loan.before)))
  }

  #lend(id: string): Loan {
    const known = this.#loans.get(id)
    if (known) return known
    const { deployment } = this.#setting
    const instance = deployment.instance(id)
    const node = deployment.nodeOf(instance)
    const { index, hostId, scalingGroups, relationships } = instance.placement
    const view = {
      id,
      index,
      hostId,
      scalingGroups,
      node: {
        id: node.id,
        type: node.type,
        typeHierarchy: node.typeHierarchy,
        count: deployment.instancesOf(node.id).length,
      },
      targets: relationships.map((link) => ({
        id: link.targetId,
        relationshipHierarchy: relationshipOf(node, link)?.typeHierarchy ?? [link.type],
      })),
      runtimeProperties: {},
      properties: () => this.evaluate(node.properties, { self: id }),
    }
    const loan = { instance, before: {}, view }
    this.#refresh(loan)
    this.#loans.set(id, loan)
    return loan
  }

  async #packageFile(path: string): Promise<string> {
    const { engine, deployment } = this.#setting
    const { tenant, blueprint: uid } = deployment.record
    const located = locateResource(await modelOf(engine, uid), path)
    const blueprint = await (located.blueprintId === undefined
      ? blueprints.get(engine.store.sql, uid)
      : getBlueprint(engine, tenant, located.blueprintId))
    const inPackage = posix.join(posix.dirname(blueprint.mainFile), located.path)
    if (posix.isAbsolute(located.path) || inPackage.split('/').includes('..')) {
      throw new PluginError('invalid', `'${path}' is outside the blueprint's package.`)
    }
    return join(await packageRoot(engine, blueprint.digest), inPackage)
  }
}
