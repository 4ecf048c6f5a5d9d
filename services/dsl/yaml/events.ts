import { type Event, parseEvents, YAMLException } from 'js-yaml'
import { LIMITS } from '../limits.ts'
import type { ProblemCode } from '../model.ts'
import { joinFlowLines } from './flow.ts'

export class YamlFault extends Error {
  readonly code: ProblemCode
  readonly offset: number
  readonly hint: string | undefined

  constructor(code: ProblemCode, message: string, offset: number, hint?: string) {
    super(message)
    this.code = code
    this.offset = offset
    this.hint = hint
  }
}

/** The structure of a text. `joined` says that scalars may span lines which their events know nothing of. */
export function readEvents(text: string): { events: Event[]; joined: boolean } {
  if (text.length > LIMITS.fileSize) {
    throw new YamlFault('limit', `the file is larger than the limit of ${LIMITS.fileSize / 2 ** 20} MB`, 0)
  }
  if (text.includes('\0')) {
    throw new YamlFault('syntax', 'this is not UTF-8 text', text.indexOf('\0'), 'save the file as UTF-8, not UTF-16')
  }
  const events = attempt(text)
  if (!(events instanceof YamlFault)) return { events, joined: false }
  if (events.code === 'limit') throw events
  const { text: joined, unclosed } = joinFlowLines(text)
  if (unclosed !== undefined) {
    if (events.offset < unclosed) throw events
    throw new YamlFault('syntax', `this ${text[unclosed]} is never closed`, unclosed)
  }
  const retried = joined === text ? events : attempt(joined)
  if (retried instanceof YamlFault) throw retried
  return { events: retried, joined: true }
}

function attempt(text: string): Event[] | YamlFault {
  try {
    return parseEvents(text, { maxDepth: LIMITS.depth })
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    const offset = error.mark?.position ?? 0
    // The parser's errors have no codes.
    if (!error.reason.includes('maxDepth')) return new YamlFault('syntax', `invalid YAML: ${error.reason}`, offset)
    return new YamlFault('limit', `nested deeper than the limit of ${LIMITS.depth} levels`, offset)
  }
}
