import type { Event } from '../../client/index.ts'
import { lastPartOf } from '../ui/format.ts'

export type Line = { at: number; level: string; source: string; message: string; isEvent: boolean }

/** One attempt at an operation. It has no end while it runs. */
export type Span = {
  name: string
  start: number
  end?: number
  outcome?: 'succeeded' | 'failed' | 'retried' | 'cut short'
}

type Track = { instance: string; spans: Span[] }

const OUTCOMES: Record<string, Span['outcome']> = {
  task_succeeded: 'succeeded',
  task_failed: 'failed',
  task_rescheduled: 'retried',
}

/** An execution's events, as a log and as a timeline. It only grows, and in place: it may hold very many. */
export class Journal {
  readonly lines: Line[] = []
  /** In the order in which they began. */
  readonly tracks: Track[] = []
  readonly #tracks = new Map<string, Track>()
  readonly #running = new Map<string, Span>()

  add(events: Event[]): void {
    for (const event of events) {
      const { node_instance_id: instance, target_id: target, event_type: type, level, message } = event
      const at = Date.parse(event.timestamp)
      const operation = lastPartOf(event.operation ?? '')
      const name = target ? `${operation} → ${target}` : operation
      const source = instance ? [instance, name].filter(Boolean).join(' · ') : ''
      this.lines.push({ at, level, source, message, isEvent: type !== null })
      if (type?.startsWith('workflow_')) for (const running of this.#running.keys()) this.#end(running, at, 'cut short')
      else if (type === 'task_started' && instance) this.#begin(instance, source, { name, start: at })
      else if (type && OUTCOMES[type]) this.#end(source, at, OUTCOMES[type])
    }
  }

  #begin(instance: string, task: string, span: Span): void {
    // After a crash, it starts again with no word of its end.
    this.#end(task, span.start, 'cut short')
    const track = this.#tracks.get(instance) ?? { instance, spans: [] }
    if (track.spans.length === 0) this.tracks.push(track)
    track.spans.push(span)
    this.#tracks.set(instance, track)
    this.#running.set(task, span)
  }

  #end(task: string, end: number, outcome: Span['outcome']): void {
    const span = this.#running.get(task)
    if (span) Object.assign(span, { end, outcome })
    this.#running.delete(task)
  }
}

export type Detail = 'all' | 'events' | 'problems'

/** The lines that a search leaves. Each line is looked at once, however the log grows. */
export function sieve(lines: Line[], text: string, detail: Detail): () => Line[] {
  const wanted = new RegExp(text.trim().replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&'), 'i')
  const kept: Line[] = []
  let seen = 0
  const fits = ({ level, isEvent, source, message }: Line): boolean =>
    (detail !== 'events' || isEvent) &&
    (detail !== 'problems' || level === 'warning' || level === 'error') &&
    (wanted.test(message) || wanted.test(source))
  return () => {
    for (const line of lines.slice(seen)) if (fits(line)) kept.push(line)
    seen = lines.length
    return kept
  }
}
