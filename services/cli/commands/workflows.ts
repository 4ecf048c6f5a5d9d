import { callCommand } from '../call-command.ts'
import { CliError, flag, type Group } from '../spec.ts'
import { table } from '../terminal/output.ts'

const DEPLOYMENT_FLAG = flag('-d, --deployment-id <id>', 'The deployment', { required: true })

export const commands: Group = [
  callCommand({
    usage: 'list',
    summary: "List a deployment's workflows",
    flags: [DEPLOYMENT_FLAG],
    examples: ['workflows list -d hello'],
    call: async ({ deployments }, { deploymentId }: { deploymentId: string }) =>
      (await deployments.get(deploymentId)).workflows,
    text: (workflows) =>
      table(
        workflows.map((workflow) => ({ ...workflow, parameters: Object.keys(workflow.parameters).join(', ') })),
        ['name', 'is_available', 'parameters'],
      ),
  }),
  callCommand({
    usage: 'get <name>',
    summary: "Show a workflow's parameters",
    flags: [DEPLOYMENT_FLAG],
    examples: ['workflows get scale -d hello'],
    async call({ deployments }, { deploymentId, name }: { deploymentId: string; name: string }) {
      const { workflows } = await deployments.get(deploymentId)
      const workflow = workflows.find((one) => one.name === name)
      if (workflow) return workflow
      throw new CliError(`There is no workflow '${name}'. There are: ${workflows.map((one) => one.name).join(', ')}.`)
    },
  }),
]
