import type { Resource } from '../../../plugins/sdk/index.ts'
import { CliError, flag, type Group, type Spec } from '../spec.ts'
import { table } from '../terminal/output.ts'

export function ownerOf({ subject, owner }: Resource): string {
  return subject ? `${subject.kind} ${[subject.namespace, subject.name].filter(Boolean).join('/')}` : owner
}

const list: Spec<{ deploymentId?: string }> = {
  usage: 'list',
  summary: 'List each live resource with its cloud, its owner and its state',
  flags: [flag('-d, --deployment-id <id>', "Only this deployment's")],
  examples: ['resources list', 'resources list -d kube --json'],
  async run({ deploymentId }, session) {
    const resources = await (await session.client()).resources.list(deploymentId)
    const rows = resources.map((resource) => ({
      ...resource,
      owner: ownerOf(resource),
      state: resource.adopted ? `${resource.phase}, adopted` : resource.phase,
      trouble: resource.failure?.message,
    }))
    const text = table(rows, ['deployment', 'kind', 'name', 'cloud', 'owner', 'state', 'key', 'trouble'])
    session.out.result(resources, rows.length > 0 ? text : 'The ledger has no live resources.')
  },
}

const sweep: Spec<{ delete?: boolean }> = {
  usage: 'sweep',
  summary: "Find what carries this manager's tags and has no owner",
  flags: [flag('--delete', 'Delete what is found')],
  examples: ['resources sweep', 'resources sweep --delete'],
  async run(given, session) {
    const found = await (await session.client()).resources.sweep(given.delete ?? false)
    const { strays, failures } = found
    const text = table(strays, ['cloud', 'deployment', 'kind', 'id', 'key', 'deleted'])
    session.out.result(found, strays.length > 0 ? text : 'No strays were found.')
    if (strays.length > 0 && !given.delete)
      session.out.say(`\nTo delete them: ${session.command('resources', 'sweep', '--delete')}`)
    if (failures.length > 0)
      throw new CliError(`The sweep is incomplete:\n${failures.map((failure) => `  ${failure}`).join('\n')}`)
  },
}

export const commands: Group = [list, sweep]
