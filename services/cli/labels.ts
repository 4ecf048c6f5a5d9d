import type { FilterRule } from '../client/index.ts'
import { CliError } from './spec.ts'

const split = (text: string, separator: string): string[] => text.split(new RegExp(`(?<!\\\\)${separator}`))

const unescaped = (text: string): string => text.trim().replaceAll(/\\([,:$])/g, '$1')

/** Reads `env:prod,team:web`. A backslash makes a comma or a colon part of a value. */
export function parseLabels(text: string | undefined): Record<string, string>[] {
  return split(text ?? '', ',')
    .filter((label) => label.trim() !== '')
    .map((label) => {
      const [key = '', ...value] = split(label, ':')
      if (value.length === 0) throw new CliError(`The label '${label}' has no value. Write it as key:value.`)
      return { [key.trim()]: unescaped(value.join(':')) }
    })
}

const OPERATORS: Record<string, string> = {
  '=': 'any_of',
  '!=': 'not_any_of',
  'is-not': 'is_not',
  'is null': 'is_null',
  'is not null': 'is_not_null',
  'is not empty': 'is_not_empty',
  contains: 'contains',
  'does-not-contain': 'not_contains',
  'starts-with': 'starts_with',
  'ends-with': 'ends_with',
}

const RULE = new RegExp(`^\\s*([\\w.-]+)\\b\\s*(${Object.keys(OPERATORS).join('|')})\\s*(.*?)\\s*$`, 'i')

/** Reads a rule as cfy writes it: `env=prod`, `env!=[dev,test]`, `env is null`, `id starts-with web`. */
export function parseRule(text: string, type: FilterRule['type']): FilterRule {
  const [, key, written = '', values = ''] = RULE.exec(text) ?? []
  const operator = OPERATORS[written.toLowerCase()]
  if (!key || !operator)
    throw new CliError(`The rule '${text}' needs a name, then one of: ${Object.keys(OPERATORS).join(', ')}.`)
  const listed = /^\[(.*)\]$/.exec(values)?.[1]
  return {
    type,
    key,
    operator,
    values: (listed === undefined ? [values] : split(listed, ',')).map(unescaped).filter(Boolean),
  }
}
