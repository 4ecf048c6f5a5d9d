import type { Location, Problem, ProblemCode } from './model.ts'
import { Places, type Site } from './places.ts'

const MOST_PROBLEMS = 200
/** One fault in a type or an alias is met again at each use. */
const MOST_REPORTS = 5000
const WIDEST_LINE = 160
const LONGEST_MESSAGE = 2000

export class BlueprintError extends Error {
  override readonly name = 'BlueprintError'
  readonly problems: Problem[]

  constructor(problems: Problem[]) {
    const texts = problems.map((problem) => formatProblem(problem, 'error'))
    super([...texts, ...(problems.length > 1 ? [`${problems.length} errors`] : [])].join('\n\n'))
    this.problems = problems
  }
}

export function formatProblem({ message, hint, location }: Problem, severity: 'error' | 'warning'): string {
  const advice = hint ? [`  hint: ${hint}`] : []
  if (!location) return [`${severity}: ${message}`, ...advice].join('\n')
  const { file, line, column, text } = location
  const indent = text.slice(0, column - 1).replace(/[^\t]/g, ' ')
  const caret = column > WIDEST_LINE ? [] : [`  ${' '.repeat(String(line).length)} | ${indent}^`]
  return [`${file}:${line}:${column}: ${severity}: ${message}`, `  ${line} | ${text}`, ...caret, ...advice].join('\n')
}

/** Masks the password of every URL in a text, keeping its length so that columns stay right. */
export function hidePasswords(text: string): string {
  return text.replace(/(:\/\/[^\s/:]{0,256}:)([^\s/]{1,512})@/g, (_, user: string, password: string) => {
    return `${user}${'*'.repeat(password.length)}@`
  })
}

/** A text that is safe to print, and no longer than anyone would read. */
export function presentable(text: string, longest = LONGEST_MESSAGE): string {
  const masked = hidePasswords(text.slice(0, longest + 1024))
  // Control characters would reach a terminal as commands.
  const shown = masked.slice(0, longest).replace(/[^\P{Cc}\t]/gu, '\uFFFD')
  return text.length > longest ? `${shown}…` : shown
}

/** Collects what is wrong, so that one pass reports it all. */
export class Problems {
  readonly places = new Places()
  readonly #errors = new Map<string, Problem>()
  readonly #warnings = new Map<string, Problem>()
  #reports = 0
  #warningReports = 0

  get warnings(): Problem[] {
    return [...this.#warnings.values()]
  }

  report(code: ProblemCode, message: string, at?: Site | Location, hint?: string): void {
    this.#add(this.#errors, { code, message, hint }, at)
    if (this.#errors.size < MOST_PROBLEMS && ++this.#reports < MOST_REPORTS) return
    const stop: Problem = { code: 'limit', message: 'stopped early: there may be more errors than these' }
    throw new BlueprintError([...this.#sorted(), stop])
  }

  warn(code: ProblemCode, message: string, at: Site | (() => Location), hint: string): void {
    if (++this.#warningReports > MOST_PROBLEMS) return
    this.#add(this.#warnings, { code, message, hint }, typeof at === 'function' ? at() : at)
  }

  throwIfAny(): void {
    if (this.#errors.size > 0) throw new BlueprintError(this.#sorted())
  }

  #add(to: Map<string, Problem>, { code, message, hint }: Problem, at: Site | Location | undefined): void {
    const location = at && ('file' in at ? at : this.places.locate(at))
    const problem: Problem = { code, message: presentable(message) }
    const identity = `${location?.file}:${location?.line}:${location?.column}:${problem.message}`
    if (to.has(identity)) return
    if (hint) problem.hint = presentable(hint)
    if (location)
      problem.location = {
        ...location,
        file: presentable(location.file),
        text: presentable(location.text, WIDEST_LINE),
      }
    to.set(identity, problem)
  }

  #sorted(): Problem[] {
    return [...this.#errors.values()].sort(({ location: a }, { location: b }) => {
      if (!a || !b) return Number(!a) - Number(!b)
      if (a.file !== b.file) return a.file < b.file ? -1 : 1
      return a.line - b.line || a.column - b.column
    })
  }
}
