import { runInNewContext } from 'node:vm'
import { LIMITS, overLimit } from './limits.ts'

/** Compiles a regular expression in Python's spelling, to match from the start of a text. Undefined if it is none. */
export function compilePattern(pattern: string): RegExp | undefined {
  const [prefix = '', flags = ''] = /^\(\?([aimsu]+)\)/.exec(pattern) ?? []
  const source = pattern.slice(prefix.length).replace(/\\.|\(\?P<|\(\?P=(\w+)\)|\{,(?=\d+\})/gs, (token, name) => {
    if (token === '\\A') return '(?<![^])'
    if (token === '\\Z') return '(?![^])'
    if (token === '(?P<') return '(?<'
    if (token === '{,') return '{0,'
    return name ? `\\k<${name}>` : token
  })
  try {
    return new RegExp(source, `y${flags.replace(/[au]/g, '')}`)
  } catch {
    return undefined
  }
}

/** A pattern can take exponential time, and only a script's timeout can interrupt it. */
export function allMatch(pattern: string, texts: string[]): boolean {
  const expression = compilePattern(pattern)
  const test = (): boolean => expression !== undefined && texts.every((text) => text.search(expression) === 0)
  try {
    return runInNewContext('test()', { test }, { timeout: LIMITS.patternMilliseconds }) === true
  } catch {
    throw overLimit(`the pattern '${pattern}' is past the limit of ${LIMITS.patternMilliseconds} ms for a match`)
  }
}
