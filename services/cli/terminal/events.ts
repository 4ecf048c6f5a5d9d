import type { Event } from '../../client/index.ts'
import type { Output, Style } from './output.ts'
import { StatusLine } from './status-line.ts'

export type Shown = { logs?: boolean | undefined; jsonOutput?: boolean | undefined }

const STYLES: Record<string, Style> = { error: 'red', warning: 'yellow', debug: 'dim', workflow_succeeded: 'green' }

/** `vm_abc123.create`, or `app_1->db_2|establish` for a relationship's operation. */
function taskOf({ node_instance_id: instance, target_id: target, operation }: Event): string | undefined {
  const name = operation?.slice(operation.lastIndexOf('.') + 1)
  if (!instance) return undefined
  return target ? `${instance}->${target}|${name}` : [instance, name].filter(Boolean).join('.')
}

/** As cfy prints it, so that what greps its lines keeps working. */
function lineOf(event: Event): string {
  const task = taskOf(event)
  const isLog = event.type === 'cloudify_log'
  const time = event.timestamp.replace('T', ' ').slice(0, -1)
  return `${time}  ${isLog ? 'LOG' : 'CFY'} <${event.deployment_id}> ${task ? `[${task}] ` : ''}${isLog ? `${event.level.toUpperCase()}: ` : ''}${event.message}`
}

/** Prints events as lines, or as lines of JSON. */
export function printEvents(out: Output, events: Event[], { logs, jsonOutput }: Shown): void {
  const { json, quiet, verbose } = out.modes
  if ((json || quiet) && !jsonOutput) return
  const lines = events
    .filter(({ type, level }) => type !== 'cloudify_log' || (logs !== false && (level !== 'debug' || verbose)))
    .map((event) =>
      jsonOutput
        ? JSON.stringify(event)
        : out.paint(STYLES[event.level] ?? STYLES[event.event_type ?? ''], lineOf(event)),
    )
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`)
}

/** Shows an execution as it runs. On a terminal, the tasks that have started are told in a live line. */
export class LiveEvents {
  readonly #out: Output
  readonly #shown: Shown
  readonly #line: StatusLine
  readonly #running = new Set<string>()
  readonly #startedAt = Date.now()
  #done = 0

  constructor(out: Output, shown: Shown) {
    this.#out = out
    this.#shown = shown
    this.#line = new StatusLine(out, () => this.#standing())
  }

  print(events: Event[]): void {
    if (!this.#line.isLive) return printEvents(this.#out, events, this.#shown)
    for (const event of events) this.#track(event)
    if (events.length > 0) this.#line.clear()
    printEvents(
      this.#out,
      events.filter((event) => event.event_type !== 'task_started'),
      this.#shown,
    )
  }

  warn(message: string): void {
    this.#line.clear()
    this.#out.notice(message)
  }

  close(): void {
    this.#line.close()
  }

  #standing(): string {
    const seconds = Math.floor((Date.now() - this.#startedAt) / 1000)
    const running =
      this.#running.size > 0 ? `, ${this.#running.size} running: ${[...this.#running].slice(0, 5).join(', ')}` : ''
    return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}  ${this.#done} done${running}`
  }

  #track(event: Event): void {
    const task = taskOf(event)
    if (!task || !event.event_type) return
    if (event.event_type === 'task_started') this.#running.add(task)
    else if (this.#running.delete(task) && event.event_type === 'task_succeeded') this.#done++
  }
}
