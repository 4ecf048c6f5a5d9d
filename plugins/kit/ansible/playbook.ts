import { constants, cp, mkdir, readFile, writeFile } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { z } from 'zod'
import { type Json, type JsonObject, PluginError } from '../../sdk/index.ts'
import { findProgram } from '../run.ts'
import { handOver, newFolder, removeFolder, UTF8_LOCALE } from '../sandbox.ts'
import { describeEnding, type Ending, type Supervision, supervise } from '../supervise.ts'

export type Play = Supervision & {
  /** A playbook's file, or the folder of a role to run on localhost. */
  source: { playbook: string } | { role: string }
  variables: JsonObject
  /** As in a YAML inventory. Left out, the one that ANSIBLE_INVENTORY names, or else localhost. */
  inventory?: Json | undefined
  /** The variables of localhost, whether the inventory lists it or not. */
  localVariables?: JsonObject
  flags?: string[]
}

const Report = z.object({
  counts: z.object({ ok: z.int(), changed: z.int(), skipped: z.int(), failures: z.int() }),
  messages: z.array(z.string()),
  /** What `operator_sdk.util.requeue_after` asked for. */
  requeueAfter: z.string().nullable(),
  /** What `set_stats` was given. */
  stats: z.record(z.string(), z.json()),
})

/** There is no report when Ansible stopped before its final statistics, as for a syntax error. */
export type PlayResult = { failure: string | undefined; report: z.infer<typeof Report> | undefined }

const CALLBACKS = fileURLToPath(new URL('callback', import.meta.url))
/** The playbook could leave a link or a pipe in the report's place. */
const AS_A_PLAIN_FILE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
const COMPLAINT_KEPT = 2000
const LOCALHOST = {
  all: {
    hosts: { localhost: { ansible_connection: 'local', ansible_python_interpreter: '{{ ansible_playbook_python }}' } },
  },
}

export async function requireAnsible(): Promise<string> {
  const program = await findProgram('ansible-playbook')
  if (program) return program
  throw new PluginError('invalid', 'ansible-playbook is not on PATH. On Debian: apt install ansible python3-kubernetes')
}

/** Variables go in a private file, since a process's arguments are public. */
export async function runPlaybook(play: Play): Promise<PlayResult> {
  const { source, variables, inventory, localVariables, flags = [], ...how } = play
  const program = await requireAnsible()
  const folder = newFolder(how.account)
  const write = async (name: string, content: Json): Promise<string> => {
    await writeFile(join(folder, name), JSON.stringify(content))
    return join(folder, name)
  }
  try {
    const hosts = inventory ?? (how.env.ANSIBLE_INVENTORY ? undefined : LOCALHOST)
    const args = [
      ...flags,
      ...(hosts ? ['--inventory', await write('inventory.json', hosts)] : []),
      `--extra-vars=@${await write('variables.json', variables)}`,
      'playbook' in source ? source.playbook : await write('role.json', [{ hosts: 'localhost', roles: [source.role] }]),
    ]
    if (localVariables) {
      await mkdir(join(folder, 'host_vars'))
      await write('host_vars/localhost.json', localVariables)
    }
    // Another account may not reach Slipway's own files.
    const callbacks = how.account ? join(folder, 'callbacks') : CALLBACKS
    if (how.account) await cp(CALLBACKS, callbacks, { recursive: true })
    await handOver(folder, how.account, how.signal)
    const env = {
      LANG: UTF8_LOCALE,
      ...how.env,
      ANSIBLE_CALLBACK_PLUGINS: [callbacks, how.env.ANSIBLE_CALLBACK_PLUGINS].filter(Boolean).join(delimiter),
      SLIPWAY_REPORT: join(folder, 'report.json'),
    }
    let complaint = ''
    const ending = await supervise(program, args, {
      ...how,
      env,
      onLine(line, stream) {
        if (stream === 'stderr') complaint = `${complaint}\n${line}`.slice(-COMPLAINT_KEPT)
        how.onLine(line, stream)
      },
    })
    return resultOf(ending, await readReport(env.SLIPWAY_REPORT), complaint)
  } finally {
    await removeFolder(folder)
  }
}

async function readReport(file: string): Promise<PlayResult['report']> {
  const written = await readFile(file, { encoding: 'utf8', flag: AS_A_PLAIN_FILE }).catch(() => undefined)
  return written ? Report.parse(JSON.parse(written)) : undefined
}

function resultOf(ending: Ending, report: PlayResult['report'], complaint: string): PlayResult {
  const hasFailed = ending.status !== 0
  if (report && !hasFailed) return { failure: undefined, report }
  const failure =
    report?.messages.join('\n') ||
    `Ansible ${hasFailed ? describeEnding(ending) : 'gave no final statistics'}.${complaint}`
  return { failure, report }
}
