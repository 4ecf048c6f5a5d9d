import { readdir, readFile, stat } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { type Json, type JsonObject, type NodeInstance, type OperationContext, PluginError } from '../../sdk/index.ts'
import { addressOf, hostOf } from './hosts.ts'
import { render } from './template.ts'

export type Outcome =
  | { kind: 'return'; value: Json }
  | { kind: 'abort'; message: string }
  | { kind: 'retry'; message: string; afterSeconds?: number | null | undefined }

const MOST_WRITTEN = 64_000_000

/** What `ctx` offers one operation, in the shell and in Python alike. The names in what it gives are Cloudify's. */
export class Session {
  readonly context: OperationContext
  /** What Python gets as `ctx_parameters`. */
  readonly inputs: JsonObject
  #outcome: Outcome | undefined
  #written = 0

  constructor(context: OperationContext, inputs: JsonObject) {
    this.context = context
    this.inputs = inputs
  }

  get facts(): JsonObject {
    const { occasion, deploymentId, relationship, instance } = this.context
    const { deployment, execution, operation, plugin } = occasion
    const side = instance === relationship?.source ? 'source' : 'target'
    return {
      type: relationship ? 'relationship-instance' : 'node-instance',
      tenant_name: occasion.tenant,
      execution_id: execution.id,
      execution_creator_username: execution.user,
      workflow_id: execution.workflow,
      workflow_parameters: execution.parameters,
      task_name: operation.task,
      blueprint: { id: occasion.blueprintId },
      deployment: { id: deploymentId, display_name: deployment.name, creator: deployment.creator },
      operation: {
        name: operation.name,
        retry_number: operation.retryNumber,
        max_retries: operation.maxRetries,
        relationship: relationship ? side : null,
      },
      plugin: { name: plugin.name, package_name: plugin.packageName, package_version: plugin.packageVersion },
    }
  }

  /** The name of a folder that outlasts the operation. Only the computer that runs it knows where that can be. */
  get workdir(): string {
    const { deployment, plugin } = this.context.occasion
    return `slipway-${deployment.uid}-${plugin.name.replaceAll(/\W/g, '_')}`
  }

  async nodeOf(instance: NodeInstance): Promise<JsonObject> {
    const { id, type, typeHierarchy, count } = instance.node
    const properties = await instance.properties()
    return { id, name: id, type, type_hierarchy: typeHierarchy, number_of_instances: count, properties }
  }

  async instanceOf(instance: NodeInstance): Promise<JsonObject> {
    const { id, index, scalingGroups, runtimeProperties } = instance
    const host = hostOf(instance, this.context)
    const address = host && (await addressOf(host))
    return { id, index, scaling_groups: scalingGroups, host_ip: address ?? null, runtime_properties: runtimeProperties }
  }

  async resource(path: string): Promise<Buffer> {
    return readFile(await this.context.packageFile(path)).catch((cause: unknown) => {
      throw new PluginError('invalid', `The package has no file '${path}'.`, { cause })
    })
  }

  /** By their paths in the folder. */
  async resourcesIn(path: string): Promise<{ folder: string; files: string[] }> {
    const folder = await this.context.packageFile(path)
    if (!(await stat(folder).catch(() => undefined))?.isDirectory())
      throw new PluginError('invalid', `The package has no folder '${path}'.`)
    const entries = await readdir(folder, { recursive: true, withFileTypes: true })
    const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name))
    return { folder, files: files.map((file) => relative(folder, file)) }
  }

  async rendered(path: string, variables: JsonObject): Promise<Buffer> {
    const { instance, relationship, signal } = this.context
    const subjectOf = async (one: NodeInstance): Promise<JsonObject> => ({
      node: await this.nodeOf(one),
      instance: await this.instanceOf(one),
    })
    const subjects = relationship
      ? { source: await subjectOf(relationship.source), target: await subjectOf(relationship.target) }
      : await subjectOf(instance)
    const template = new TextDecoder().decode(await this.resource(path))
    const text = await render(template, { ...variables, ctx: { ...this.facts, ...subjects } }, signal).catch(
      (error: Error) => Promise.reject(new PluginError('invalid', `'${path}' cannot be rendered: ${error.message}`)),
    )
    return Buffer.from(text)
  }

  countWrite(value: Json): void {
    this.#written += JSON.stringify(value).length
    if (this.#written > MOST_WRITTEN)
      throw new PluginError(
        'invalid',
        `It has written more than the limit of ${MOST_WRITTEN / 1e6} MB of runtime properties.`,
      )
  }

  /** Only one is allowed. */
  conclude(outcome: Outcome): void {
    const isSecond = this.#outcome !== undefined
    const message = 'ctx may only abort, retry or return once.'
    this.#outcome = isSecond ? { kind: 'abort', message } : outcome
    if (isSecond) throw new PluginError('invalid', message)
  }

  /** An abort or a retry counts for more than how the script ended. */
  result(failure: Error | undefined): Json {
    const outcome = this.#outcome
    if (outcome?.kind === 'abort') throw new PluginError('invalid', outcome.message)
    if (outcome?.kind === 'retry') {
      const { message, afterSeconds } = outcome
      throw new PluginError(
        'transient',
        message,
        typeof afterSeconds === 'number' ? { retryAfterMs: afterSeconds * 1000 } : {},
      )
    }
    if (failure) throw failure
    return outcome?.value ?? null
  }
}
