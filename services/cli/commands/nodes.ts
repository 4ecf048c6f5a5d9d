import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { CliError, flag, type Group } from '../spec.ts'

export const commands: Group = [
  listCommand({
    summary: 'List nodes',
    flags: [flag('-d, --deployment-id <id>', "Only this deployment's")],
    examples: ['nodes list -d hello'],
    sortBy: 'deployment_id',
    list: ({ nodes }, query, { deploymentId }) => nodes.list({ ...query, deployment_id: deploymentId }),
    row: (node) => node,
    columns: ['id', 'deployment_id', 'type', 'host_id', 'actual_number_of_instances'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: "Show a node's properties, operations and instances",
    flags: [flag('-d, --deployment-id <id>', 'The deployment', { required: true })],
    examples: ['nodes get greeting -d hello'],
    async call({ nodes, nodeInstances }, { id, deploymentId: deployment_id }: { id: string; deploymentId: string }) {
      const [node] = (await nodes.list({ id, deployment_id })).items
      if (!node) throw new CliError(`Node '${id}' was not found in deployment '${deployment_id}'.`)
      const { items } = await nodeInstances.list({ node_id: id, deployment_id, _include: 'id', _get_all_results: true })
      return { ...node, instances: items.map((instance) => instance.id) }
    },
  }),
]
