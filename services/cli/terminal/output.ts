import { styleText } from 'node:util'
import type { JsonObject } from '../../../plugins/sdk/index.ts'

export type Style = 'red' | 'green' | 'yellow' | 'dim' | 'bold'

type Modes = { json?: boolean | undefined; quiet?: boolean | undefined; verbose?: boolean | undefined }

/** Text from a blueprint or a script must not reach a terminal as commands. */
export const printable = (text: string): string => text.replaceAll('\r\n', '\n').replaceAll(/[^\P{Cc}\n\t]/gu, '\uFFFD')

export const isTerminal = (stream: NodeJS.WriteStream): boolean => stream.isTTY && process.env.TERM !== 'dumb'

export const show = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''))

export function table<Row extends object>(rows: Row[], columns: (keyof Row & string)[]): string {
  const cell = (value: unknown): string =>
    printable(
      show(value ?? '')
        .replaceAll(/\s+/g, ' ')
        .trim(),
    ) || '-'
  const lines = [
    columns.map((name) => name.toUpperCase()),
    ...rows.map((row) => columns.map((name) => cell(row[name]))),
  ]
  const widths = columns.map((_, at) => lines.reduce((widest, line) => Math.max(widest, line[at]?.length ?? 0), 0))
  return lines
    .map((line) =>
      line
        .map((text, at) => text.padEnd(widths[at] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

/** One `name: value` a line, with mappings and long texts indented below their names. */
export function outline(fields: object, indent = ''): string {
  const lines = Object.entries(fields).map(([name, value]: [string, unknown]) => {
    const hasMembers = typeof value === 'object' && value !== null && Object.keys(value).length > 0
    const isNested = hasMembers && (!Array.isArray(value) || typeof value[0] === 'object')
    if (isNested) return `${indent}${name}:\n${outline(value, `${indent}  `)}`
    return `${indent}${name}: ${show(value).trimEnd().replaceAll('\n', `\n${indent}  `)}`.trimEnd()
  })
  return lines.join('\n')
}

/** Results go to standard output. Errors and asides go to standard error, so that a result can be piped. */
export class Output {
  readonly modes: Modes

  constructor(modes: Modes) {
    this.modes = modes
  }

  paint(style: Style | undefined, text: string): string {
    const hasColour = style && isTerminal(process.stdout) && !process.env.NO_COLOR
    return hasColour ? styleText(style, printable(text)) : printable(text)
  }

  /** What the command is doing, for a person. */
  say(text: string, style?: Style): void {
    if (!this.modes.json && !this.modes.quiet) process.stdout.write(`${this.paint(style, text)}\n`)
  }

  notice(text: string): void {
    if (!this.modes.quiet) process.stderr.write(`${printable(text)}\n`)
  }

  /** What the command came to: `value` with --json, and otherwise the text, if any. */
  result(value: unknown, text?: string): void {
    const shown = this.modes.json ? JSON.stringify(value) : text && printable(text)
    if (shown) process.stdout.write(`${shown}\n`)
  }

  failure(message: string, more: JsonObject): void {
    // A blueprint's problems come as a compiler's do, each with its own "error:".
    const text = /^(\S+:\d+:\d+: )?error: /.test(message) ? message : `error: ${message}`
    process.stderr.write(`${this.modes.json ? JSON.stringify({ message, ...more }) : printable(text)}\n`)
  }
}
