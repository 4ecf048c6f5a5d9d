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
  checkSize(text)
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

/** The parser holds all of a text's events at once, so their number is bounded before it starts. */
function checkSize(text: string): void {
  if (text.length > LIMITS.fileSize) {
    throw new YamlFault('limit', `the file is larger than the limit of ${LIMITS.fileSize / 2 ** 20} MB`, 0)
  }
  const item = /\r\n?|[\n,[{]|[-?]\s/g
  for (let count = 1; item.test(text); count++) {
    if (count <= LIMITS.fileItems) continue
    const message = `the file has more than the limit of ${LIMITS.fileItems} lines, list items and brackets`
    throw new YamlFault('limit', message, item.lastIndex - 1, 'move the data to a file of its own in the package')
  }
}

function attempt(text: string): Event[] | YamlFault {
  try {
    return parseEvents(text, { maxDepth: LIMITS.depth })
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error
    const offset = error.mark?.position ?? 0
    // The parser's errors have no codes.
    if (!error.reason.includes('maxDepth')) return syntaxFault(text, error.reason, offset)
    return new YamlFault('limit', `nested deeper than the limit of ${LIMITS.depth} levels`, offset)
  }
}

/** The usual slips, by the look of the line that the parser stopped on. */
const SLIPS: [RegExp, string][] = [
  [/^ *\t/, 'indent with spaces, not tabs'],
  [/^```/, 'remove the Markdown fence'],
  [/: [^"'[{].*: /, "put quotes around a value that has ': ' in it"],
]

function syntaxFault(text: string, reason: string, offset: number): YamlFault {
  const start = text.lastIndexOf('\n', offset - 1) + 1
  const line = text
    .slice(start, start + 1000)
    .split('\n', 1)
    .join()
  // It looks like a space, and the parser often stumbles only on the line after it.
  const pasted = /(?:^ *|[:-])\u00A0/m.test(text.slice(Math.max(0, start - 200), start) + line)
  const hint = pasted ? 'replace the no-break space near here' : SLIPS.find(([look]) => look.test(line))?.[1]
  return new YamlFault('syntax', `invalid YAML: ${reason}`, offset, hint)
}
