import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Json, type JsonObject, type OperationContext, PluginError } from '../../sdk/index.ts'
import type { OnLine } from '../output.ts'
import type { Files } from '../sandbox.ts'
import { describeEnding } from '../supervise.ts'
import { servingCtx } from './ctx-server.ts'
import { inFolder, type Job, type Site } from './job.ts'
import { Session } from './session.ts'

export { here } from './here.ts'
export { inFolder, type Site } from './job.ts'
export { dumps, str } from './python-text.ts'

/** For an operation that sets no `timeout`. */
const LONGEST_HOURS = 6

function filesIn(name: string, under = ''): Files {
  const folder = fileURLToPath(new URL(name, import.meta.url))
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = entries.map((entry) => join(entry.parentPath, entry.name))
  return Object.fromEntries(paths.map((path) => [under + relative(folder, path), readFileSync(path)]))
}

const CTX_COMMAND = filesIn('bin')
const PYTHON_MODULES = filesIn('python', '.python/')

/** Runs Python inside the operation: `script FILE`, or a plugin's `task`. */
export const PYTHON_RUNNER = inFolder('.python/slipway_run.py')

export type Commission = Pick<Job, 'files' | 'command' | 'env' | 'cwd'> & {
  site: Site
  /** In messages, such as "The script". */
  subject: string
  /** Without them there is no `ctx`. */
  inputs?: JsonObject
  isPython?: boolean
  /** How each stream's lines begin. One that has none is not shown. */
  marks?: { stdout?: string | undefined; stderr?: string | undefined }
  /** Other statuses are retried. */
  fatalStatuses?: number[]
}

const isExportable = (name: string): boolean => /^[a-z_]\w*$/i.test(name)

/** Variables as they are given. A shell has no way to hold the others. */
export function environmentOf(
  values: JsonObject,
  toText: (value: Json) => string,
  { log }: OperationContext,
): Job['env'] {
  const env: Job['env'] = {}
  for (const [name, value] of Object.entries(values)) {
    const text = toText(value)
    if (text.includes('\0')) throw new PluginError('invalid', `'${name}' holds a NUL character, which no variable can.`)
    if (isExportable(name)) env[name] = text
    else log('warning', `'${name}' is not in the environment, since a variable's name has only letters, digits and _.`)
  }
  return env
}

/** Runs someone else's code as an operation, and returns what it gave to `ctx returns`. */
export async function commission(given: Commission, context: OperationContext): Promise<Json> {
  const { site, subject, inputs, isPython, marks = { stdout: '<out>', stderr: '<err>' }, fatalStatuses = [] } = given
  const session = new Session(context, inputs ?? {})
  const onLine: OnLine = (line, stream) => marks[stream] && context.log('info', `${marks[stream]} ${line}`)
  const overdue = new AbortController()
  const expire = (): void =>
    overdue.abort(
      new PluginError('invalid', `It timed out after ${LONGEST_HOURS} hours. Give its operation a \`timeout\`.`),
    )
  const timer = context.occasion.operation.hasTimeout ? undefined : setTimeout(expire, LONGEST_HOURS * 3_600_000)
  const job: Job = {
    files: { ...(inputs && CTX_COMMAND), ...(isPython && PYTHON_MODULES), ...given.files },
    command: `${isPython ? `export PYTHONPATH=${inFolder('.python')}\${PYTHONPATH:+:$PYTHONPATH}; ` : ''}${given.command}`,
    env: given.env,
    cwd: given.cwd,
    signal: AbortSignal.any([context.signal, overdue.signal]),
    onLine,
  }
  const running = inputs ? servingCtx(session, (ctx) => site({ ...job, ctx })) : site(job)
  const ending = await running.finally(() => clearTimeout(timer))
  const kind = fatalStatuses.includes(ending.status ?? -1) ? 'invalid' : 'transient'
  return session.result(
    ending.status === 0 ? undefined : new PluginError(kind, `${subject} ${describeEnding(ending)}.`),
  )
}

/** What a crash has cut short may have done half of its work. */
export const mayRepeat = ({ idempotent }: JsonObject): boolean => idempotent === true
