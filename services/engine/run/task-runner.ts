import { HOST_KEYS, type Json, type JsonObject, PluginError } from '../../../plugins/sdk/index.ts'
import { shortName } from '../../dsl/index.ts'
import type { InstanceState, TaskRecord } from '../../store/index.ts'
import { alarm } from '../clock.ts'
import type { Deployment, LiveInstance } from '../deployment.ts'
import { backoffMs, failureOf, retryAfterOf } from '../retry.ts'
import { LinkedController } from '../signals.ts'
import type { Slots } from '../slots.ts'
import type { Task } from '../workflows/graph.ts'
import { Attempt } from './attempt.ts'
import { cut } from './bounded-log.ts'
import { type Work, workOf } from './dispatch.ts'
import type { NewEvent } from './journal.ts'
import type { RunSetting } from './setting.ts'
import { recordVerdict } from './verdicts.ts'

export type Stage = RunSetting & { deployment: Deployment; position: number; slots: Slots }

type Ending =
  | { kind: 'succeeded'; result: Json }
  | { kind: 'failed'; message: string }
  | { kind: 'retry'; message: string; delayMs: number }
  | { kind: 'halted' }

/** Takes one task through its attempts. Each is on disk before it starts. */
export class TaskRunner {
  readonly #stage: Stage
  readonly #task: Task
  readonly #position: number
  readonly #instance: LiveInstance
  readonly #work: Work | undefined
  #attempts = 0

  constructor(stage: Stage, task: Task, position: number) {
    this.#stage = stage
    this.#task = task
    this.#position = position
    this.#instance = stage.deployment.instance(task.instance)
    this.#work = workOf(stage.engine, stage.deployment, task)
  }

  /** The task's last record, or undefined if it was halted. `earlier` is how a previous run left it. */
  async run(earlier: TaskRecord | undefined): Promise<TaskRecord | undefined> {
    const { engine, slots, halt } = this.#stage
    const work = this.#work
    if (!work) return this.#pass('succeeded', null)
    if (earlier?.status === 'running' && !(await work.mayRepeat())) return this.#standStill(earlier)

    // An attempt that a crash cut short does not count.
    this.#attempts = (earlier?.attempts ?? 0) - (earlier?.status === 'running' ? 1 : 0)
    for (;;) {
      const ending = await slots.run(() => this.#attempt(work))
      if (ending.kind === 'halted') return undefined
      if (ending.kind === 'succeeded') {
        this.#event({ type: 'task_succeeded', message: `Task succeeded '${this.#name}'` })
        return this.#pass('succeeded', ending.result)
      }
      if (ending.kind === 'failed') return this.#fail(ending.message)
      this.#record('retrying', ending.message)
      const again = `[retry ${this.#attempts} in ${Math.ceil(ending.delayMs / 1000)} s]`
      this.#event({
        type: 'task_rescheduled',
        level: 'warning',
        message: `Task rescheduled '${this.#name}' -> ${ending.message} ${again}`,
      })
      await engine.clock.sleep(ending.delayMs, halt)
    }
  }

  get #name(): string {
    return this.#work?.name ?? ''
  }

  get #retriesAllowed(): number {
    const { ignoreFailure, retries } = this.#task
    return ignoreFailure ? 0 : (this.#work?.operation?.maxRetries ?? retries ?? this.#stage.engine.settings.taskRetries)
  }

  async #attempt(work: Work): Promise<Ending> {
    const { journal, halt, execution } = this.#stage
    const { dryRun } = execution
    if (halt.aborted) return { kind: 'halted' }
    this.#attempts++
    this.#record('running', null)
    this.#enter(this.#task.during)
    this.#event({ type: 'task_started', message: `Task started '${this.#name}'${dryRun ? ' (dry run)' : ''}` })
    await journal.flush()
    return dryRun ? { kind: 'succeeded', result: null } : this.#perform(work)
  }

  async #perform(work: Work): Promise<Ending> {
    const { execution, abort } = this.#stage
    const deadline = this.#deadline()
    const attempt = new Attempt({
      task: this.#task,
      taskId: `${execution.id}/${this.#stage.position}/${this.#position}`,
      retries: { made: this.#attempts - 1, allowed: this.#retriesAllowed },
      signal: deadline?.signal ?? abort,
      log: (level, message) => this.#event({ type: 'log', level, message }),
      ...this.#stage,
    })
    try {
      const result = (await work.perform(attempt)) ?? null
      if (this.#task.untilTrue && !result) return this.#retry('it is not ready yet', undefined)
      return { kind: 'succeeded', result: this.#task.verdict ? attempt.secrecy.hide(result) : null }
    } catch (error) {
      if (abort.aborted) return { kind: 'halted' }
      return this.#judge(deadline?.signal.aborted ? deadline.signal.reason : error, attempt)
    } finally {
      deadline?.clear()
      attempt.collect()
    }
  }

  #deadline(): { signal: AbortSignal; clear(): void } | undefined {
    const { timeout, timeoutRecoverable } = this.#work?.operation ?? {}
    if (!timeout) return undefined
    const expiry = new LinkedController(this.#stage.abort)
    const clearAlarm = alarm(this.#stage.engine.clock, timeout * 1000, () =>
      expiry.abort(new PluginError(timeoutRecoverable ? 'transient' : 'invalid', `It timed out after ${timeout} s.`)),
    )
    return { signal: expiry.signal, clear: () => (clearAlarm(), expiry.detach()) }
  }

  #judge(error: unknown, attempt: Attempt): Ending {
    const failure = failureOf(error)
    const message = cut(attempt.secrecy.redact(failure.message))
    const allowed = this.#retriesAllowed
    const hasTriesLeft = allowed < 0 || this.#attempts <= allowed
    return failure.kind === 'transient' && hasTriesLeft
      ? this.#retry(message, retryAfterOf(error))
      : { kind: 'failed', message }
  }

  #retry(message: string, askedMs: number | undefined): Ending {
    const interval = this.#work?.operation?.retryInterval
    const delayMs =
      askedMs ?? (interval === undefined ? backoffMs(this.#attempts, this.#stage.engine.random) : interval * 1000)
    return { kind: 'retry', message, delayMs }
  }

  #fail(reason: string): TaskRecord {
    const { ignoreFailure, operation = this.#name } = this.#task
    const note = ignoreFailure ? ' (ignored)' : ''
    this.#event({ type: 'task_failed', level: 'error', message: `Task failed '${this.#name}' -> ${reason}${note}` })
    const message = `${shortName(operation)} of ${this.#instance.id} failed: ${reason}`
    if (ignoreFailure) return this.#pass('failed', message)
    this.#keepVerdict(false, message)
    return this.#record('failed', message)
  }

  /** Fails the execution but leaves the task as it is stored, so that only a forced resume runs it again. */
  #standStill(earlier: TaskRecord): TaskRecord {
    const message =
      `'${this.#name}' of ${this.#instance.id} was cut short, and may not be safe to repeat. See what it did, then go ` +
      'on with `slipway executions resume --reset-operations`. An operation with the input `idempotent: true` is repeated unasked.'
    this.#event({ type: 'task_failed', level: 'error', message })
    return { ...earlier, status: 'failed', outcome: message }
  }

  /** Lets the workflow go on past this task. */
  #pass(status: 'succeeded' | 'failed', outcome: Json): TaskRecord {
    const { after, settlesUpdate } = this.#task
    this.#enter(after)
    this.#keepVerdict(status === 'succeeded', outcome)
    if (settlesUpdate) this.#change(({ outdated: _outdated, ...rest }) => rest)
    // A task that only holds the order leaves no trace, and costs no write.
    const isTraceless = !this.#work && !after && !settlesUpdate
    return isTraceless ? this.#recordOf(status, outcome) : this.#record(status, outcome)
  }

  #keepVerdict(ok: boolean, result: Json): void {
    if (!this.#task.verdict) return
    const timestamp = new Date(this.#stage.engine.clock.now()).toISOString()
    this.#change((properties) => recordVerdict(properties, this.#task, { ok, timestamp, task: this.#name, result }))
  }

  #change(change: (systemProperties: JsonObject) => JsonObject): void {
    if (this.#stage.execution.dryRun) return
    this.#instance.systemProperties = change(this.#instance.systemProperties)
    this.#stage.journal.instance(this.#instance)
  }

  #enter(state: InstanceState | undefined): void {
    if (state === undefined) return
    this.#instance.state = state
    if (state === 'deleted') {
      const { [HOST_KEYS]: _hostKeys, ...rest } = this.#instance.runtimeProperties
      this.#instance.runtimeProperties = rest
    }
    if (!this.#stage.execution.dryRun) this.#stage.journal.instance(this.#instance)
  }

  #recordOf(status: TaskRecord['status'], outcome: Json): TaskRecord {
    return { stage: this.#stage.position, position: this.#position, status, attempts: this.#attempts, outcome }
  }

  #record(status: TaskRecord['status'], outcome: Json): TaskRecord {
    const record = this.#recordOf(status, outcome)
    if (!this.#stage.execution.dryRun) this.#stage.journal.task(record)
    return record
  }

  #event(event: NewEvent): void {
    const { operation = null, link } = this.#task
    const { id: instanceId, nodeId } = this.#instance
    this.#stage.journal.event(event, { nodeId, instanceId, targetId: link?.targetId ?? null, operation })
  }
}
