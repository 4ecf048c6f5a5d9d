import { basename } from 'node:path/posix'
import type { Readable } from 'node:stream'
import { create as createTar } from 'tar'
import { z } from 'zod'
import type { Json, JsonObject, LogLevel, NodeInstance } from '../../sdk/index.ts'
import { isMapping } from '../json.ts'
import { put, readPath, writePath } from './ctx-paths.ts'
import { str } from './python-text.ts'
import type { Outcome, Session } from './session.ts'

// The arguments of `ctx` are a walk through a tree of branches, which ends at a command or a value.

/** What only the caller can do, since the path is one of its computer, and of its account. */
export class Errand {
  readonly kind: 'file' | 'archive' | 'folder'
  /** Empty for a place of the caller's choosing, where a file or a folder gets `name`. */
  readonly target: string
  readonly name: string
  readonly content: Buffer | Readable | undefined

  constructor(kind: Errand['kind'], target: string, name = '', content?: Buffer | Readable) {
    this.kind = kind
    this.target = target
    this.name = name
    this.content = content
  }
}

/** The script is told to stop. The operation's outcome is settled already. */
export class Stop extends Error {}

type Result = Json | Errand | undefined | void
type Command = (args: Json[]) => Result | Promise<Result>

const LEVELS: Record<string, LogLevel> = {
  debug: 'debug',
  info: 'info',
  warn: 'warning',
  warning: 'warning',
  error: 'error',
  exception: 'error',
  critical: 'error',
}

function branch(commands: Record<string, Command>): Command {
  return ([first, ...rest]) => {
    const name = str(first ?? '').replaceAll('-', '_')
    const command = Object.hasOwn(commands, name) ? commands[name] : undefined
    if (command) return command(rest)
    const known = Object.keys(commands).map((one) => one.replaceAll('_', '-'))
    throw new Error(
      `${first === undefined ? 'Something must follow' : `'${str(first)}' is unknown here`}. Use one of: ${known.join(', ')}.`,
    )
  }
}

/** Names the arguments, of which a last one that is a mapping gives some by name. */
function called(names: string[], run: (given: Record<string, Json | undefined>) => ReturnType<Command>): Command {
  return (args) => {
    const last = args.at(-1)
    const named = z.record(z.string(), z.json()).safeParse(last).data
    const isNaming = named && Object.keys(named).every((name) => names.includes(name))
    const positional = isNaming ? args.slice(0, -1) : args
    if (positional.length > names.length) throw new Error(`It takes only ${names.join(', ')}. Quote what has spaces.`)
    return run({ ...Object.fromEntries(positional.map((value, at) => [names[at], value])), ...(isNaming && named) })
  }
}

/** Without a session to account for what is written, it is read-only. */
function mapping(map: JsonObject, session?: Session): Command {
  const writable = (written: Json = null): JsonObject => {
    session?.countWrite(written)
    if (session) return map
    throw new Error('These properties are read-only. Use `ctx instance runtime-properties`.')
  }
  return ([first, ...rest]) => {
    if (first === undefined) return map
    const [path, [second = null, third = null]] = [str(first), rest]
    const entry = Object.hasOwn(map, str(second)) ? map[str(second)] : third
    if (rest.length === 0) return path === 'keys' && !Object.hasOwn(map, path) ? Object.keys(map) : readPath(map, path)
    if (path === 'get') return entry
    if (path === 'pop') return delete writable()[str(second)] && entry
    if (path === 'update') return Object.entries<Json>(Object(second)).forEach((pair) => put(writable(pair), ...pair))
    if (rest.length > 1)
      throw new Error('Give a path to read it, or a path and one value to write it. Quote what has spaces.')
    return writePath(writable([path, second]), path, second)
  }
}

function valuesOf(facts: JsonObject): Record<string, Command> {
  const commandFor = (value: Json): Command => (isMapping(value) ? mapping(value) : () => value)
  return Object.fromEntries(Object.entries(facts).map(([name, value]) => [name, commandFor(value)]))
}

function subjectOf(instance: NodeInstance, session: Session): Record<string, Command> {
  const { context } = session
  return {
    node: async (args) => branch(valuesOf(await session.nodeOf(instance)))(args),
    instance: async (args) =>
      branch({
        ...valuesOf(await session.instanceOf(instance)),
        runtime_properties: mapping(instance.runtimeProperties, session),
        update: () => context.save(),
        refresh: () => context.refresh(instance.id),
      })(args),
  }
}

function resourcesOf(session: Session): Record<string, Command> {
  type Given = Record<string, Json | undefined>
  const pathIn = ({ resource_path }: Given): string => str(resource_path ?? '')
  const plain = (given: Given): Promise<Buffer> => session.resource(pathIn(given))
  const rendered = (given: Given): Promise<Buffer> => session.rendered(pathIn(given), Object(given.template_variables))
  const download = (read: typeof plain): Command =>
    called(['resource_path', 'target_path', 'template_variables'], async (given) => {
      const name = basename(pathIn(given))
      return new Errand('file', str(given.target_path || ''), name, await read(given))
    })
  const get = (read: typeof plain): Command =>
    called(['resource_path', 'template_variables'], async (given) => String(await read(given)))
  return {
    get_resource: get(plain),
    get_resource_and_render: get(rendered),
    download_resource: download(plain),
    download_resource_and_render: download(rendered),
    download_directory: called(['resource_path', 'target_path'], async (given) => {
      const { folder } = await session.resourcesIn(pathIn(given))
      const archive = createTar({ cwd: folder, portable: true }, ['.']) as unknown as Readable
      return new Errand('archive', str(given.target_path || ''), '', archive)
    }),
  }
}

function outcomesOf(session: Session): Record<'retry' | 'retry_operation' | 'abort_operation' | 'returns', Command> {
  const retrying = (then: (outcome: Outcome & { message: string }) => void): Command =>
    called(['message', 'retry_after'], ({ message, retry_after: after = null }) => {
      const afterSeconds = after === null ? null : z.coerce.number('expected seconds').min(0).parse(after)
      then({ kind: 'retry', message: str(message ?? 'It asks to be tried again.'), afterSeconds })
    })
  function stop(outcome: Outcome & { message: string }): never {
    session.conclude(outcome)
    throw new Stop(outcome.message)
  }
  return {
    retry: retrying((outcome) => session.conclude(outcome)),
    retry_operation: retrying(stop),
    abort_operation: called(['message'], ({ message }) =>
      stop({ kind: 'abort', message: str(message ?? 'It was aborted.') }),
    ),
    returns: ([value = null]) => session.conclude({ kind: 'return', value }),
  }
}

export function commandOf(session: Session): Command {
  const { context, facts } = session
  const { instance, relationship } = context
  const { retry, ...outcomes } = outcomesOf(session)
  const logAt =
    (level: LogLevel): Command =>
    (words) =>
      context.log(level, words.map(str).join(' '))
  const areaOf = (name: string, more: Record<string, Command> = {}): Command =>
    branch({ ...valuesOf(Object(facts[name])), ...more })
  const ends = relationship && {
    source: branch(subjectOf(relationship.source, session)),
    target: branch(subjectOf(relationship.target, session)),
  }
  return branch({
    ...(ends ?? subjectOf(instance, session)),
    ...valuesOf(facts),
    blueprint: areaOf('blueprint'),
    deployment: areaOf('deployment'),
    operation: areaOf('operation', { retry }),
    plugin: areaOf('plugin', { workdir: () => new Errand('folder', '', session.workdir) }),
    logger: branch(Object.fromEntries(Object.entries(LEVELS).map(([name, level]) => [name, logAt(level)]))),
    send_event: logAt('info'),
    ...resourcesOf(session),
    ...outcomes,
  })
}
