// Cloudify lets a bracketed or quoted value go on at any indentation, and real blueprints do. The YAML standard
// does not, so a text that the parser refuses is tried again with each such value on one line.

/** Dashes, anchors, tags and a key: all that can come before a value on its line. */
const LEAD = /( *)((?:[-?:] +|[-?:](?=[\r\n])){0,100})(?:[&!]\S* +){0,2}/y
const KEY = /(?:"[^"\r\n]*" *|'[^'\r\n]*' *|[^\s"'[{#|>](?:[^\r\n#:]|:(?=\S)|(?<=\S)#){0,1024}?):(?!\S)[ \t]*/y
const PROPERTIES = /(?:[&!]\S*[ \t]*){0,2}/y
const REST_OF_LINE = /[^\r\n]*(?:\r\n?|\n|$)/y
const BLANK_OR_INDENT = /[ \t]*(?=[\r\n])| */y

interface Joined {
  /** As long as the original, so that every offset holds for both. */
  text: string
  /** The offset of a bracket or quote that is never closed. */
  unclosed?: number
}

export function joinFlowLines(text: string): Joined {
  const pieces: string[] = []
  let copied = 0
  const blank = (from: number, to: number): void => {
    pieces.push(text.slice(copied, from), ' '.repeat(to - from))
    copied = to
  }
  let parentIndent = -1
  for (let at = 0; at < text.length; ) {
    const line = readLead(text, at)
    parentIndent = line.indent ?? parentIndent
    const first = text.charAt(line.value)
    if (/["'[{]/.test(first)) {
      const end = skipFlow(text, line.value, blank)
      if (end === undefined) return { text, unclosed: line.value }
      at = skip(REST_OF_LINE, text, end)
    } else {
      at = skip(REST_OF_LINE, text, line.value)
      // The further lines of a plain or block scalar are text, whatever they look like.
      if (/[^\s#%]/.test(first) && parentIndent >= 0) at = skipIndented(text, at, parentIndent)
    }
  }
  return { text: pieces.join('') + text.slice(copied) }
}

function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at
  return pattern.test(text) ? pattern.lastIndex : at
}

/** Where a line's value starts, and the column of the key or dash that it belongs to, if that is on this line. */
function readLead(text: string, lineStart: number): { value: number; indent?: number } {
  LEAD.lastIndex = lineStart
  const [lead = '', spaces = '', dashes = ''] = LEAD.exec(text) ?? []
  const keyEnd = skip(KEY, text, lineStart + lead.length)
  const value = skip(PROPERTIES, text, keyEnd)
  if (keyEnd > lineStart + lead.length) return { value, indent: spaces.length + dashes.length }
  return { value, indent: dashes ? spaces.length + dashes.trimEnd().length - 1 : undefined }
}

function skipIndented(text: string, from: number, parentIndent: number): number {
  let at = from
  while (at < text.length) {
    const content = skip(BLANK_OR_INDENT, text, at)
    if (content - at <= parentIndent && !/[\r\n]/.test(text.charAt(content))) break
    at = skip(REST_OF_LINE, text, content)
  }
  return at
}

type Blank = (from: number, to: number) => void

/** Finds the end of a bracketed or quoted value, blanking the line breaks and comments inside it. */
function skipFlow(text: string, start: number, blank: Blank): number | undefined {
  // A quote opens a string only where a value starts: `it's` is a plain word.
  const token = /(\s*[\r\n]\s*(?:#.*)?|\s+#.*)|\s+|[&!][^\s,[\]{}]*|([[{,]|:(?=[\s[{])|(?<=["']):)|([\]}])|(["'])|[^]/y
  let depth = 0
  let atValue = true
  token.lastIndex = start
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [whole, gap, opener, closer, quote] = match
    if (gap) blank(match.index, token.lastIndex)
    else if (quote && atValue) token.lastIndex = skipQuoted(text, match.index, blank)
    else if (closer) depth--
    else if (opener === '[' || opener === '{') depth++
    if (token.lastIndex > text.length) return undefined
    if (depth === 0) return token.lastIndex
    if (!/^[\s&!]/.test(whole)) atValue = opener !== undefined
  }
  return undefined
}

/** The offset after the closing quote, or one past the end of the text if there is none. */
function skipQuoted(text: string, start: number, blank: Blank): number {
  const stop = text[start] === '"' ? /\\[\\"]|["\r\n]/g : /''|['\r\n]/g
  stop.lastIndex = start + 1
  for (let match = stop.exec(text); match; match = stop.exec(text)) {
    if (match[0] === text[start]) return stop.lastIndex
    if (match[0].length === 1) blank(match.index, stop.lastIndex)
  }
  return text.length + 1
}
