import { XMLParser } from 'fast-xml-parser'
import { PluginError } from '../../sdk/index.ts'

/** A managed object: a thing in vCenter that has properties and methods. */
export class Ref {
  readonly type: string
  readonly id: string

  constructor(type: string, id: string) {
    this.type = type
    this.id = id
  }
}

type Value = string | number | boolean | undefined | Ref | Fields | Value[]

/** An element's children, in the one order that vCenter takes. `@name` is an attribute, and `#text` its text. */
export type Fields = { [name: string]: Value }

/** Says which subtype it is, where a base type is expected. */
export const typed = (type: string, fields: Fields): Fields => ({ '@xsi:type': type, ...fields })

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" }
const BEYOND_XML = /[^\t\n\r -\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u

function escaped(name: string, value: string | number | boolean): string {
  const text = String(value)
  if (BEYOND_XML.test(text))
    throw new PluginError('invalid', `The ${name} has a character that vCenter cannot be sent.`)
  return text.replace(/[&<>"\r]/g, (character) => `&#${character.charCodeAt(0)};`)
}

function unescaped(_name: string, text: string): string {
  return text.replace(/&(?:#(x[\da-fA-F]+|\d+)|(\w+));/g, (whole, code?: string, name = '') =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[name] ?? whole),
  )
}

/** A list repeats the element, and `undefined` leaves it out. */
export function writeXml(name: string, value: Value): string {
  if (value === undefined) return ''
  if (Array.isArray(value)) return value.map((item) => writeXml(name, item)).join('')
  if (value instanceof Ref) return writeXml(name, { '@type': value.type, '#text': value.id })
  if (typeof value !== 'object') return `<${name}>${escaped(name, value)}</${name}>`

  let [attributes, content] = ['', '']
  for (const [key, part] of Object.entries(value)) {
    if (typeof part === 'string' && key.startsWith('@')) attributes += ` ${key.slice(1)}="${escaped(name, part)}"`
    else content += typeof part === 'string' && key === '#text' ? escaped(name, part) : writeXml(key, part)
  }
  return `<${name}${attributes}>${content}</${name}>`
}

const parser = new XMLParser({
  attributeNamePrefix: '@',
  ignoreAttributes: (name) => name.startsWith('xmlns'),
  // A server chooses its own prefixes. That of `xsi:type` tells it from a reference's `type`, so it cannot just go.
  transformTagName: (name) => name.replace(/^.*:/, ''),
  transformAttributeName: (name) => name.replace(/^@.*:/, '@xsi:'),
  // Text stays as it was sent: a datastore may be named 007. No entity that a document declares is expanded.
  parseTagValue: false,
  trimValues: false,
  processEntities: false,
  tagValueProcessor: unescaped,
  attributeValueProcessor: unescaped,
})

/** Undefined for what is not XML. */
export function readXml(text: string): Fields | undefined {
  try {
    return parser.parse(text, true) as Fields
  } catch {
    return undefined
  }
}
