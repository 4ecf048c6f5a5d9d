import { access, cp, writeFile } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { z } from 'zod'
import { asText, runPlaybook } from '../kit/ansible/index.ts'
import { handOver, inSandbox } from '../kit/sandbox.ts'
import { validate } from '../kit/validate.ts'
import { type JsonObject, type Operation, type Plugin, PluginError } from '../sdk/index.ts'

const mapping = z.record(z.string(), z.json())
const Inputs = z.strictObject({
  playbook: z.string(),
  vars: mapping.default({}),
  inventory: mapping.optional(),
  private_key: z.string().optional(),
  known_hosts: z.string().optional(),
})

/** For `~`, Ansible takes the home in the account's passwd entry, which may not exist or be read-only. */
const IN_OWN_HOME = { ansible_remote_tmp: '$HOME/.ansible/tmp' }

/** Writes what SSH needs, and returns the settings that point at it. */
async function sshSettings(inputs: z.infer<typeof Inputs>, home: string): Promise<NodeJS.ProcessEnv> {
  const write = async (name: string, text = ''): Promise<string> => {
    // OpenSSH refuses a key with a Windows editor's marks, or without its last line break.
    await writeFile(join(home, name), `${text.trim().replaceAll('\r\n', '\n')}\n`, { mode: 0o600 })
    return join(home, name)
  }
  const knownHosts = await write('known_hosts', inputs.known_hosts)
  return {
    // A shared connection would outlive the operation.
    ANSIBLE_SSH_ARGS: `-o ControlMaster=no -o StrictHostKeyChecking=yes -o UserKnownHostsFile='${knownHosts}'`,
    ANSIBLE_PIPELINING: 'true',
    ...(inputs.private_key && { ANSIBLE_PRIVATE_KEY_FILE: await write('key', inputs.private_key) }),
  }
}

const run: Operation = {
  async run(given, context) {
    const inputs = validate(Inputs, given, 'inputs')
    const [root, original] = [await context.packageFile('.'), await context.packageFile(inputs.playbook)]
    await access(original).catch((cause: unknown) => {
      throw new PluginError('invalid', `The package has no playbook '${inputs.playbook}'.`, { cause })
    })
    return inSandbox({}, async ({ folder, account, env: basics }) => {
      const playbook = join(folder, 'package', relative(root, original))
      // A copy, since every deployment of the blueprint shares the original.
      await cp(root, join(folder, 'package'), { recursive: true, verbatimSymlinks: true })
      const env = { ...basics, ...(await sshSettings(inputs, folder)) }
      await handOver(folder, account, context.signal)
      const { failure, report } = await runPlaybook({
        source: { playbook },
        variables: asText(inputs.vars) as JsonObject,
        inventory: inputs.inventory && asText(inputs.inventory),
        localVariables: IN_OWN_HOME,
        cwd: dirname(playbook),
        env,
        account,
        signal: context.signal,
        onLine: (line) => line && context.log('info', line),
      })
      Object.assign(context.instance.runtimeProperties, report?.stats)
      if (failure) throw new PluginError(report ? 'transient' : 'invalid', failure)
      return report?.counts
    })
  },
}

/** Runs a blueprint's playbooks from where the worker runs. */
export const plugin: Plugin = { operations: { run } }
