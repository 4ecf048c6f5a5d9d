import { z } from 'zod'
import { entryTo, hostOf } from '../kit/scripting/hosts.ts'
import {
  commission,
  dumps,
  environmentOf,
  here,
  inFolder,
  mayRepeat,
  PYTHON_RUNNER,
  type Site,
} from '../kit/scripting/index.ts'
import { remote } from '../kit/scripting/remote.ts'
import { validate } from '../kit/validate.ts'
import { type Json, type JsonObject, type Operation, type OperationContext, PluginError } from '../sdk/index.ts'
import { commandLineOf, mayImportCloudify, Process, scriptOf } from './source.ts'

const flag = z.boolean().nullish()
const text = z.string().nullish()

const Inputs = z
  .object({
    script_path: text,
    script_source: text,
    ssl_cert_content: text,
    process: Process.extend({
      eval_python: flag,
      ctx_proxy_type: text,
      log_stdout: flag,
      log_stderr: flag,
      stderr_to_stdout: flag,
    })
      .nullish()
      .transform((given) => given ?? {}),
  })
  .catchall(z.json())

const Agent = z.object({
  user: text,
  key: text,
  password: text,
  port: z.coerce.number().nullish(),
  executable_temp_path: text,
  env: z.record(z.string(), z.json()).nullish(),
  extra: z.object({ host_key: text }).nullish(),
})

/** Linux takes no longer variable. Python has its inputs without one. */
const LONGEST_VARIABLE = 100_000
const ANY_PYTHON = '"$(command -v python3 || command -v python || command -v python2 || echo python3)"'

function toText(value: Json): string {
  if (value === null) return 'None'
  return typeof value === 'string' ? value : dumps(value)
}

/** Where Cloudify's agent would have run it. */
async function siteOf(context: OperationContext): Promise<{ site: Site; env: JsonObject }> {
  const host = context.occasion.operation.isOnHost ? hostOf(context.instance, context) : undefined
  if (!host) return { site: here, env: {} }
  const { agent_config, cloudify_agent, os_family } = await host.properties()
  if (os_family === 'windows')
    throw new PluginError('invalid', `It is to run on ${host.id}, and no script runs on Windows.`)
  const layers = [agent_config, cloudify_agent, host.runtimeProperties.cloudify_agent]
  const agent = validate(Agent, Object.assign({}, ...layers), `agent_config of ${host.node.id}`)
  const { user, key, password, port, extra } = agent
  const entry = await entryTo(
    { user, key, password, port, hostKey: extra?.host_key },
    `the agent_config of ${host.node.id}`,
    context,
  )
  return { site: remote(entry, { baseDir: agent.executable_temp_path }), env: agent.env ?? {} }
}

export const runScript: Operation = {
  mayRepeat,
  async run(given, context) {
    const { script_path, script_source, ssl_cert_content: _, process, ...inputs } = validate(Inputs, given, 'inputs')
    const script = await scriptOf({ script_path, script_source }, context)
    const { site, env } = await siteOf(context)
    const isEvaluated = process.eval_python ?? script.isPython
    const exported = Object.entries({ ...env, ...inputs, ...process.env }).filter(
      ([name, value]) => !isEvaluated || (/^\w+$/.test(name) && toText(value).length < LONGEST_VARIABLE),
    )
    const command = isEvaluated
      ? `${process.command_prefix?.includes('python') ? process.command_prefix : ANY_PYTHON} -u ${PYTHON_RUNNER} script ${inFolder(script.name)}`
      : commandLineOf(script, process)
    const commissioned = {
      site,
      subject: 'The script',
      files: { [script.name]: script.content },
      command: process.stderr_to_stdout ? `exec 2>&1; ${command}` : command,
      env: environmentOf(Object.fromEntries(exported), toText, context),
      cwd: process.cwd || undefined,
      ...((isEvaluated || process.ctx_proxy_type !== 'none') && { inputs: given }),
      isPython: isEvaluated || mayImportCloudify(script),
      marks: {
        ...(process.log_stdout !== false && { stdout: '<out>' }),
        ...(process.log_stderr !== false && { stderr: '<err>' }),
      },
    }
    return commission(commissioned, context)
  },
}
