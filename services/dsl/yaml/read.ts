import {
  type AliasEvent,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
} from 'js-yaml'
import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import { Budget, EXPANDED_SIZE, LIMITS } from '../limits.ts'
import type { Location, Source } from '../model.ts'
import type { Place } from '../places.ts'
import { Problems } from '../problems.ts'
import { isMapping, kindOf, taggedScalar } from '../scalars.ts'
import { suggest } from '../suggest.ts'
import { readEvents, YamlFault } from './events.ts'
import { resolvePlain, resolveTagged } from './resolve.ts'

type NodeEvent = ScalarEvent | SequenceEvent | MappingEvent | AliasEvent

/** Reads one YAML document, and remembers where its parts are. Undefined when it reported why it could not. */
export function readYaml(source: Source, problems: Problems, budget: Budget): Json | undefined {
  try {
    return new Composer(source, problems, budget).document()
  } catch (error) {
    if (!(error instanceof YamlFault)) throw error
    problems.report(error.code, error.message, problems.places.at(source, error.offset), error.hint)
    return undefined
  }
}

/** Reads YAML or JSON that is not a blueprint, by the same rules. Throws a BlueprintError. */
export function parseYaml(source: Source): Json {
  const problems = new Problems()
  const value = readYaml(source, problems, new Budget())
  problems.throwIfAny()
  return value ?? null
}

/** Builds values from the parser's events. An alias shares its anchor's value, so nothing read may be changed. */
class Composer {
  readonly #source: Source
  readonly #problems: Problems
  readonly #budget: Budget
  readonly #events: Event[]
  readonly #joined: boolean
  readonly #anchors = new Map<string, Json>()
  #position = 1
  #aliasedSize = 0

  constructor(source: Source, problems: Problems, budget: Budget) {
    this.#source = source
    this.#problems = problems
    this.#budget = budget
    const { events, joined } = readEvents(source.text)
    this.#events = events
    this.#joined = joined
  }

  document(): Json {
    const root = this.#next()
    const value = root ? this.#value(root, 0) : null
    this.#position += 2
    const second = this.#next()
    if (second && offsetOf(second) >= 0) {
      throw new YamlFault('syntax', 'a second YAML document starts here', offsetOf(second), 'keep one in each file')
    }
    return value
  }

  /** Undefined at the end of a collection. */
  #next(): NodeEvent | undefined {
    const event = this.#events[this.#position++]
    return event?.type === EVENT_ID.POP || event?.type === EVENT_ID.DOCUMENT ? undefined : event
  }

  #value(event: NodeEvent, depth: number): Json {
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event, depth)
    const value = event.type === EVENT_ID.SCALAR ? this.#scalar(event) : this.#collection(event, depth + 1)
    if (event.anchorStart >= 0) this.#anchors.set(this.#source.text.slice(event.anchorStart, event.anchorEnd), value)
    return value
  }

  #alias(event: AliasEvent, depth: number): Json {
    const name = this.#source.text.slice(event.anchorStart, event.anchorEnd)
    const value = this.#anchors.get(name)
    if (value === undefined) {
      const hint = suggest(name, this.#anchors.keys())
      throw new YamlFault('syntax', `no finished value before this one has the anchor '${name}'`, offsetOf(event), hint)
    }
    const extent = this.#budget.measure(value)
    this.#aliasedSize += extent.size
    const refusal = (why: string): YamlFault => new YamlFault('limit', `alias '${name}' ${why}`, offsetOf(event))
    if (this.#aliasedSize > LIMITS.expandedSize) throw refusal(`expands the file past the limit of ${EXPANDED_SIZE}`)
    if (depth + extent.depth > LIMITS.depth) throw refusal(`nests deeper than the limit of ${LIMITS.depth} levels`)
    return value
  }

  #scalar(event: ScalarEvent): Json {
    const text = scalarText(this.#source.text, this.#joined ? { ...event, fast: false } : event)
    const tag = this.#tag(event)
    if (tag === undefined) return event.style === SCALAR_STYLE.PLAIN ? resolvePlain(text) : text
    const value = resolveTagged(tag, text)
    if (value === undefined) throw this.#badTag(event)
    return value
  }

  #tag({ tagStart, tagEnd }: Exclude<NodeEvent, AliasEvent>): string | undefined {
    if (tagEnd - tagStart < 2) return undefined
    return this.#source.text.slice(tagStart, tagEnd).replace(/^!!|^!<tag:yaml\.org,2002:|>$/g, '')
  }

  #badTag({ tagStart, tagEnd }: Exclude<NodeEvent, AliasEvent>): YamlFault {
    const tag = this.#source.text.slice(tagStart, tagEnd)
    const hint = 'remove the tag, or quote the value'
    return new YamlFault('syntax', `this value cannot be read as ${tag}`, tagStart, hint)
  }

  #collection(event: SequenceEvent | MappingEvent, depth: number): Json {
    const isList = event.type === EVENT_ID.SEQUENCE
    const tag = this.#tag(event)
    if (tag !== undefined && tag !== (isList ? 'seq' : 'map')) throw this.#badTag(event)
    const place: Place = { source: this.#source, start: event.start, members: [] }
    const collection = isList ? this.#list(place, depth) : this.#mapping(place, depth)
    this.#problems.places.set(collection, place)
    return collection
  }

  #list(place: Place, depth: number): Json[] {
    const list: Json[] = []
    for (let item = this.#next(); item; item = this.#next()) {
      const offset = Math.max(offsetOf(item), place.start)
      place.members.push(list.length, offset, offset)
      list.push(this.#value(item, depth))
    }
    return list
  }

  #mapping(place: Place, depth: number): JsonObject {
    const mapping: JsonObject = {}
    const merged: JsonObject[] = []
    for (let keyEvent = this.#next(); keyEvent; keyEvent = this.#next()) {
      const keyAt = Math.max(offsetOf(keyEvent), place.start)
      const key = this.#key(this.#value(keyEvent, depth), keyAt, place)
      const valueEvent = this.#next() ?? keyEvent
      const value = this.#value(valueEvent, depth)
      if (key === '<<' && keyEvent.type === EVENT_ID.SCALAR && keyEvent.style === SCALAR_STYLE.PLAIN) {
        // Within one merge the first mapping wins; among several merges, the last.
        for (const other of mappingsToMerge(value, keyAt).toReversed()) merged.push(other)
        continue
      }
      if (Object.hasOwn(mapping, key)) this.#warnOfRepeat(key, keyAt)
      mapping[key] = value
      // A block's own start is on a later line, where it would be taken for its first member.
      place.members.push(key, keyAt, 'start' in valueEvent ? keyAt : Math.max(offsetOf(valueEvent), keyAt))
    }
    if (merged.length === 0) return mapping
    place.members = [...merged.flatMap((other) => this.#problems.places.get(other)?.members ?? []), ...place.members]
    return Object.fromEntries([...merged, mapping].flatMap((part) => Object.entries(part)))
  }

  #key(written: Json, offset: number, place: Place): string {
    const key = keyText(written, offset)
    if (typeof written !== 'string') (place.scalarKeys ??= new Map()).set(key, kindOf(written))
    return key
  }

  #warnOfRepeat(key: string, offset: number): void {
    const at = (): Location => this.#problems.places.at(this.#source, offset)
    this.#problems.warn('duplicate-key', `'${key}' is repeated, and its last value wins`, at, 'remove one of them')
  }
}

/** Where a file ends in the middle of a block's line, the parser supplies a line break, and Cloudify does not. */
function scalarText(source: string, event: ScalarEvent): string {
  const text = getScalarValue(source, event)
  const isBlock = event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK
  if (!isBlock || event.valueEnd < source.length) return text
  const lastLine = source.slice(source.lastIndexOf('\n') + 1)
  return lastLine.length > event.indent ? text.replace(/\n$/, '') : text
}

/** Negative for a value that is left out. */
function offsetOf(event: NodeEvent): number {
  if (event.type === EVENT_ID.ALIAS) return event.anchorStart - 1
  if (event.type !== EVENT_ID.SCALAR) return event.start
  const quoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED
  return event.valueStart - Number(quoted)
}

function keyText(key: Json, offset: number): string {
  if (key === '__proto__') throw new YamlFault('syntax', "'__proto__' cannot be a key", offset, 'choose another name')
  if (typeof key !== 'object' || key === null) return String(key)
  const scalar = taggedScalar(key)
  if (scalar) return scalar.text
  throw new YamlFault('syntax', 'a list or a mapping cannot be a key', offset, 'quote a value that starts with {{')
}

function mappingsToMerge(value: Json, offset: number): JsonObject[] {
  const mappings = Array.isArray(value) ? value : [value]
  if (mappings.every(isMapping)) return mappings
  throw new YamlFault('syntax', "'<<' takes a mapping or a list of mappings", offset)
}
