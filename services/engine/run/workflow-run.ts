import { isDeepStrictEqual } from 'node:util'
import type { LogLevel } from '../../../plugins/sdk/index.ts'
import { reasonToSkip } from '../../dsl/index.ts'
import {
  blueprints,
  deployments,
  instances,
  lockEntries,
  type ResourceRecord,
  resources,
  type Sql,
  type StageRecord,
  stages,
  type TaskRecord,
} from '../../store/index.ts'
import { alarm } from '../clock.ts'
import { Deployment, type LiveInstance, newInstance, withoutInstances } from '../deployment.ts'
import type { Engine } from '../engine.ts'
import { describe } from '../ledger/records.ts'
import { Refusal } from '../refusal.ts'
import { LinkedController } from '../signals.ts'
import { Slots } from '../slots.ts'
import { operationOf, type Task } from '../workflows/graph.ts'
import { type Outcome, type Reshape, type Run, WorkflowFailure } from '../workflows/workflow.ts'
import type { RunSetting } from './setting.ts'
import { TaskRunner } from './task-runner.ts'
import { showsDrift } from './verdicts.ts'
import { walk } from './walk.ts'

/** Each execution has its own, so that a large one takes nothing from a small one. */
const OPERATIONS_AT_ONCE = 100
/** How long independent branches go on after a task has failed for good. */
const WAIT_AFTER_FAILURE_MS = 600_000

/** Ends a workflow that was cancelled, or whose worker is leaving. */
export class Halted extends Error {}

/** Stores each stage of a workflow before it takes effect, and replays those that are stored already. */
export class WorkflowRun implements Run {
  readonly engine: Engine
  deployment: Deployment
  readonly #setting: RunSetting
  /** Those that earlier runs of the execution stored. */
  readonly #stages: StageRecord[]
  readonly #skipsTold = new Set<string>()
  #next = 0

  constructor(setting: RunSetting, deployment: Deployment, stored: StageRecord[]) {
    this.engine = setting.engine
    this.deployment = deployment
    this.#setting = setting
    this.#stages = stored
  }

  get isDry(): boolean {
    return this.#setting.execution.dryRun
  }

  liveResources(): Promise<ResourceRecord[]> {
    return resources.listLive(this.engine.store.sql, { deployment: this.deployment.record.uid })
  }

  log(level: LogLevel, message: string): void {
    this.#setting.journal.event({ type: 'log', level, message })
  }

  async decide<Decision>(name: string, decide: () => Promise<Decision> | Decision): Promise<Decision> {
    const position = this.#next++
    const stored = this.#stored(position, name)
    if (stored) return stored.content as Decision
    const content = await decide()
    await this.#store({ position, name, content })
    return content
  }

  async perform(name: string, build: () => Promise<Task[]> | Task[]): Promise<Outcome> {
    const { execution, halt } = this.#setting
    const stored = this.#stages
    const position = this.#next
    const tasks = await this.decide(name, build)
    const earlier = position < stored.length ? await stages.tasksOf(this.engine.store.sql, execution.id, position) : []
    const records = new Map(earlier.map((record) => [record.position, record]))

    // A stage with a successor is over: the successor was built on its outcome.
    if (position >= stored.length - 1 && !(await this.#walk(position, tasks, records)) && halt.aborted)
      throw new Halted()

    const ended = [...records.values()].flatMap((record) => {
      const task = tasks[record.position]
      return task ? [{ task, ...record }] : []
    })
    // A script that was cut short stays stored as running, and stands for a failure.
    const failed = ended.filter(({ status }) => status !== 'succeeded')
    const drifted = ended.filter(
      ({ task, status, outcome }) =>
        task.verdict === 'configuration_drift' && status === 'succeeded' && showsDrift(outcome),
    )
    return {
      failures: failed.map(({ task, outcome }) => ({
        task,
        message: typeof outcome === 'string' ? outcome : `A task of ${task.instance} was cut short.`,
      })),
      drifted: [...new Set(drifted.map(({ task }) => task.instance))],
    }
  }

  async reshape(name: string, { plan, blueprint, outdated = [], lock = {} }: Reshape): Promise<void> {
    const position = this.#next++
    if (this.#stored(position, name)) return
    const { store, clock } = this.engine
    const before = this.deployment
    const staying = new Set(plan.instances.map(({ id }) => id))
    const dropped = before.instances.map(({ id }) => id).filter((id) => !staying.has(id))
    if (!this.isDry) refuseOrphans(await this.liveResources(), new Set(dropped))

    const toUpdate = new Set(outdated)
    const live = plan.instances.map(newInstance).map((fresh): LiveInstance => {
      const known = before.findInstance(fresh.id)
      if (!known) return fresh
      if (isDeepStrictEqual(known.placement, fresh.placement) && !toUpdate.has(fresh.id)) return known
      const systemProperties = { ...known.systemProperties, ...(toUpdate.has(fresh.id) && { outdated: true }) }
      return { ...known, placement: fresh.placement, systemProperties, version: known.version + 1 }
    })
    const { uid, id: blueprintId } = await blueprints.get(store.sql, blueprint ?? before.record.blueprint)
    const record = { ...before.record, blueprint: uid, blueprintId, updatedAt: clock.now() }

    await this.#store({ position, name, content: null }, async (tx) => {
      await deployments.replan(tx, record.uid, { ...record, plan: withoutInstances(plan) })
      await lockEntries.move(tx, record.uid, lock)
      await instances.remove(tx, record.uid, dropped)
      await instances.save(
        tx,
        record.uid,
        live.filter((instance) => before.findInstance(instance.id) !== instance),
      )
    })
    this.deployment = new Deployment(record, withoutInstances(plan), live)
  }

  #stored(position: number, name: string): StageRecord | undefined {
    const stage = this.#stages[position]
    if (!stage || stage.name === name) return stage
    throw new WorkflowFailure(
      `It stopped at '${stage.name}', where this release of Slipway expects '${name}'. Start the workflow afresh.`,
    )
  }

  /** A dry run stores no stage, and so starts from the top after a crash. */
  async #store(stage: StageRecord, effect?: (tx: Sql) => Promise<void>): Promise<void> {
    const { execution, journal, halt } = this.#setting
    if (halt.aborted) throw new Halted()
    if (execution.dryRun) return
    await journal.commit(async (tx) => {
      await stages.insert(tx, execution.id, stage)
      await effect?.(tx)
    })
  }

  #tellOfSkips(tasks: Task[]): void {
    for (const task of tasks) {
      const operation = operationOf(this.deployment, this.deployment.instance(task.instance), task)
      const reason = operation && reasonToSkip(operation)
      if (!reason || this.#skipsTold.has(reason)) continue
      this.#skipsTold.add(reason)
      this.log('warning', `${operation.plugin}.${operation.task} ${reason}.`)
    }
  }

  /** Runs what is left of a graph, adding to `records`. False if a task was halted. */
  async #walk(position: number, tasks: Task[], records: Map<number, TaskRecord>): Promise<boolean> {
    const patience = new LinkedController(this.#setting.halt)
    const halt = patience.signal
    let clearAlarm: (() => void) | undefined
    const slots = new Slots(OPERATIONS_AT_ONCE)
    const stage = { ...this.#setting, halt, deployment: this.deployment, position, slots }

    this.#tellOfSkips(tasks)
    let isWhole = true
    await walk(tasks, async (at) => {
      const task = tasks[at] as Task
      const earlier = records.get(at)
      const hasEnded = earlier?.status === 'succeeded' || earlier?.status === 'failed'
      const record = hasEnded ? earlier : halt.aborted ? undefined : await new TaskRunner(stage, task, at).run(earlier)
      if (!record) {
        records.delete(at)
        isWhole = false
        return false
      }
      records.set(at, record)
      if (record.status === 'succeeded' || task.ignoreFailure) return true
      clearAlarm ??= alarm(this.engine.clock, WAIT_AFTER_FAILURE_MS, () => patience.abort())
      return false
    }).finally(() => {
      clearAlarm?.()
      patience.detach()
    })
    return isWhole
  }
}

function refuseOrphans(live: ResourceRecord[], dropped: Set<string>): void {
  const orphans = live
    .filter((record) => dropped.has(record.owner))
    .map((record) => `${describe(record)} of ${record.owner}`)
  if (orphans.length === 0) return
  throw new Refusal(
    'dependent_exists_error',
    `An instance keeps its record until its resources are gone: ${orphans.join(', ')}.`,
  )
}
