import { z } from 'zod'
import { entryTo } from '../kit/scripting/hosts.ts'
import { type Commission, commission, dumps, environmentOf, inFolder, mayRepeat, str } from '../kit/scripting/index.ts'
import { remote } from '../kit/scripting/remote.ts'
import { validate } from '../kit/validate.ts'
import type { Json, Operation, OperationContext } from '../sdk/index.ts'
import { commandLineOf, mayImportCloudify, Process, scriptOf } from './source.ts'

const HOST_STRING = /^(?:(.*)@)?(?:(?:\[(.+)\]|([^:]+))(?::(\d+))?|(.+))$/

const text = z.string().nullish()
const number = z.coerce.number().nullish()
const Credentials = z.object({ pkey: text, key: text, key_filename: text, password: text })

const Common = z.object({
  fabric_env: Credentials.extend({
    host: text,
    host_string: text,
    host_key: text,
    user: text,
    port: number,
    connect_timeout: number,
    connect_kwargs: Credentials.nullish(),
    shell_env: z.record(z.string(), z.json()).nullish(),
  })
    .nullish()
    .transform((given) => given ?? {}),
  use_sudo: z.boolean().nullish(),
  hide_output: z.union([z.boolean(), z.string(), z.array(z.string())]).nullish(),
  non_recoverable_error_exit_codes: z.array(z.int()).nullish(),
})

type Common = z.infer<typeof Common>

const Commands = Common.extend({ commands: z.array(z.string()) })
const Scripted = Common.extend({
  script_path: z.string(),
  process: Process.extend({ base_dir: text })
    .nullish()
    .transform((given) => given ?? {}),
}).catchall(z.json())

const toText = (value: Json): string => (typeof value === 'object' && value !== null ? dumps(value) : str(value))

function marksOf(hidden: Common['hide_output']): Commission['marks'] {
  const groups = [hidden ?? false].flat()
  const hides = (...names: string[]): boolean =>
    groups.some((group) => group === true || [...names, 'both', 'output', 'everything'].includes(String(group)))
  return { ...(!hides('stdout', 'out') && { stdout: '<out>' }), ...(!hides('stderr', 'err') && { stderr: '<err>' }) }
}

function directionsIn({ connect_kwargs: more, ...env }: Common['fabric_env']): Parameters<typeof entryTo>[0] {
  const [, user, bracketed, named, port, ipv6] = HOST_STRING.exec((env.host || env.host_string || '').trim()) ?? []
  return {
    address: [bracketed, named, ipv6].find(Boolean),
    user: user ?? env.user,
    port: Number(port) || env.port,
    key: [more?.pkey, env.key, env.key_filename, more?.key_filename].find(Boolean),
    password: env.password || more?.password,
    hostKey: env.host_key,
    handshakeMs: (env.connect_timeout || 10) * 1000,
  }
}

async function mannerOf(
  given: Common,
  baseDir: string | null | undefined,
  context: OperationContext,
): Promise<Pick<Commission, 'site' | 'marks' | 'fatalStatuses'>> {
  const entry = await entryTo(directionsIn(given.fabric_env), 'its fabric_env', context)
  return {
    site: remote(entry, { useSudo: given.use_sudo, baseDir }),
    marks: marksOf(given.hide_output),
    fatalStatuses: given.non_recoverable_error_exit_codes ?? [],
  }
}

export const runCommands: Operation = {
  mayRepeat,
  async run(inputs, context) {
    const given = validate(Commands, inputs, 'inputs')
    const manner = await mannerOf(given, undefined, context)
    const env = environmentOf(given.fabric_env.shell_env ?? {}, toText, context)
    for (const [at, line] of given.commands.entries()) {
      context.log('info', `Running command: ${line}`)
      // From a file, since it may hold a secret.
      const job = { files: { command: line.replaceAll('\r\n', '\n') }, command: `cd; . ${inFolder('command')}`, env }
      await commission({ ...manner, ...job, subject: `Command ${at + 1}` }, context)
    }
    return null
  },
}

export const runFabricScript: Operation = {
  mayRepeat,
  async run(inputs, context) {
    const given = validate(Scripted, inputs, 'inputs')
    const { process } = given
    const script = await scriptOf(given, context)
    const own = Object.fromEntries(Object.entries(inputs).filter(([name]) => !Object.hasOwn(Scripted.shape, name)))
    const job = {
      subject: 'The script',
      files: { [script.name]: script.content },
      command: commandLineOf(script, process),
      env: environmentOf({ ...given.fabric_env.shell_env, ...own, ...process.env }, toText, context),
      cwd: process.cwd || undefined,
      inputs: own,
      isPython: mayImportCloudify(script),
    }
    return commission({ ...(await mannerOf(given, process.base_dir, context)), ...job }, context)
  },
}
