import { createContext, runInContext } from 'node:vm'
import { type Budget, LIMITS, overLimit } from './limits.ts'

/** An escape, a character class, or one of the forms that Python spells its own way. */
const TOKEN = /\\.|\[\^?\]?(?:[^\\\]]|\\.){0,1000}\]|\(\?#[^)]{0,1000}\)|\(\?P<|\(\?P=\w+\)|\{,(?=\d+\})|\$/gs

const SPELLINGS = new Map([
  ['\\A', '(?<![^])'],
  ['\\Z', '(?![^])'],
  // It also matches before a last line break, which a YAML block leaves on a value.
  ['$', '(?=\\n?$)'],
  ['(?P<', '(?<'],
  ['{,', '{0,'],
])

/** Starting the timer takes as long as resolving this many values. */
const STEPS_PER_MATCH = 1000

function respell(token: string): string {
  if (token.startsWith('[')) return token.replace(/^(\[\^?)\]/, '$1\\]')
  if (token.startsWith('(?#')) return ''
  if (token.startsWith('(?P=')) return `\\k<${token.slice('(?P='.length, -1)}>`
  return SPELLINGS.get(token) ?? token
}

/** Compiles a regular expression in Python's spelling, to match from the start of a text. Undefined if it is none. */
export function compilePattern(pattern: string): RegExp | undefined {
  const [prefix = '', flags = ''] = /^\(\?([aimsu]+)\)/.exec(pattern) ?? []
  try {
    return new RegExp(pattern.slice(prefix.length).replace(TOKEN, respell), `y${flags.replace(/[au]/g, '')}`)
  } catch {
    return undefined
  }
}

let sandbox: { match?: () => boolean } | undefined

/** A pattern can take exponential time, and only a script's timeout can interrupt it. */
export function allMatch(pattern: string, texts: string[], budget: Budget): boolean {
  budget.spend(STEPS_PER_MATCH, 'the patterns')
  const expression = compilePattern(pattern)
  const timeout = Math.max(1, Math.ceil(budget.patternMilliseconds))
  sandbox ??= createContext()
  sandbox.match = () => {
    const start = performance.now()
    const matches = expression !== undefined && texts.every((text) => text.search(expression) === 0)
    budget.patternMilliseconds -= performance.now() - start
    return matches
  }
  try {
    return runInContext('match()', sandbox, { timeout }) === true
  } catch {
    throw overLimit(`the pattern '${pattern}' takes matching past the limit of ${LIMITS.patternMilliseconds} ms`)
  } finally {
    // It holds the texts, which may be secrets.
    delete sandbox.match
  }
}
