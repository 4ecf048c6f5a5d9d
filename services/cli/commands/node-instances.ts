import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group } from '../spec.ts'

export const commands: Group = [
  listCommand({
    summary: 'List node instances',
    flags: [
      flag('-d, --deployment-id <id>', "Only this deployment's"),
      flag('-n, --node-name <id>', "Only this node's"),
    ],
    examples: ['node-instances list -d hello'],
    sortBy: 'node_id',
    list: ({ nodeInstances }, query, given) =>
      nodeInstances.list({ ...query, deployment_id: given.deploymentId, node_id: given.nodeName }),
    row: (instance) => instance,
    columns: ['id', 'deployment_id', 'node_id', 'host_id', 'state'],
  }),
  callCommand({
    usage: 'get <id>',
    summary: 'Show a node instance and its runtime properties',
    examples: ['node-instances get greeting_ab12cd'],
    call: ({ nodeInstances }, { id }: { id: string }) => nodeInstances.get(id),
  }),
]
