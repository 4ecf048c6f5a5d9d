import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group } from '../spec.ts'
import { DATA_FLAG } from './users.ts'

type One = { name: string }
type Member = { user: string; tenantName: string }

const TENANT_FLAG = flag('-t, --tenant-name <name>', 'The tenant', { required: true })
const ROLE_FLAG = flag('-r, --role <role>', 'Their role there', {
  required: true,
  choices: ['admin', 'manager', 'user', 'viewer'],
})

export const commands: Group = [
  callCommand({
    usage: 'create <name>',
    summary: 'Create a tenant',
    examples: ['tenants create web'],
    call: ({ tenants }, { name }: One) => tenants.create(name),
    text: ({ name }) => `Created tenant ${name}.`,
  }),
  listCommand({
    summary: 'List your tenants',
    flags: [DATA_FLAG],
    examples: ['tenants list'],
    sortBy: 'name',
    list: ({ tenants }, query) => tenants.list(query),
    row: (tenant) => tenant,
    columns: ['name', 'users'],
  }),
  callCommand({
    usage: 'get <name>',
    summary: 'Show a tenant',
    flags: [DATA_FLAG],
    examples: ['tenants get web --get-data'],
    call: ({ tenants }, { name, getData }: One & { getData?: boolean }) => tenants.get(name, { _get_data: getData }),
  }),
  ...Object.entries({ 'add-user': 'Add a user to a tenant', 'update-user': "Change a user's role in a tenant" }).map(
    ([name, summary]) =>
      callCommand({
        usage: `${name} <user>`,
        summary,
        flags: [TENANT_FLAG, ROLE_FLAG],
        examples: [`tenants ${name} ann -t web -r user`],
        call: ({ tenants }, { user, tenantName, role }: Member & { role: string }) =>
          tenants.setUser(tenantName, user, role),
        text: (_tenant, { user, tenantName, role }) => `${user} has the role ${role} in ${tenantName}.`,
      }),
  ),
  callCommand({
    usage: 'remove-user <user>',
    summary: 'Take a user out of a tenant',
    flags: [TENANT_FLAG],
    examples: ['tenants remove-user ann -t web'],
    call: ({ tenants }, { user, tenantName }: Member) => tenants.removeUser(tenantName, user),
    text: (_tenant, { user, tenantName }) => `Took ${user} out of ${tenantName}.`,
  }),
  callCommand({
    usage: 'delete <name>',
    summary: 'Delete an empty tenant',
    examples: ['tenants delete web'],
    call: ({ tenants }, { name }: One) => tenants.delete(name),
    text: ({ name }) => `Deleted tenant ${name}.`,
  }),
]
