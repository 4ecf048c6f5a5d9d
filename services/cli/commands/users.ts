import { callCommand } from '../call-command.ts'
import { listCommand } from '../listing.ts'
import { flag, type Group } from '../spec.ts'
import { secretFromUser } from '../terminal/ask.ts'

type One = { name: string }

const PASSWORD_FLAG = flag('-p, --password <password>', 'Left out, it is asked for or read from standard input')
const ROLE_FLAG = flag(
  '-r, --security-role <role>',
  'admin of everything; user or viewer in the tenant; default for none',
  {
    choices: ['admin', 'user', 'viewer', 'sys_admin', 'default'],
  },
)

export const DATA_FLAG = flag('--get-data', 'Name the members and their roles, rather than count them')

const passwordOf = async (given: string | undefined): Promise<string> => given ?? secretFromUser('The password', '-p')

export const commands: Group = [
  callCommand({
    usage: 'create <name>',
    summary: 'Create a user',
    flags: [
      PASSWORD_FLAG,
      ROLE_FLAG,
      flag('-l, --user-tenant-role <role>', 'Their role in the tenant that -t names', {
        choices: ['admin', 'manager', 'user', 'viewer'],
      }),
    ],
    examples: ['users create ann -r user', 'users create ann -t web -l admin < password.txt'],
    async call(
      { users, tenants },
      given: One & { password?: string; securityRole?: string; userTenantRole?: string; tenantName?: string },
    ) {
      const tenant = given.userTenantRole && (await tenants.get(given.tenantName ?? 'default_tenant'))
      await users.create({
        username: given.name,
        password: await passwordOf(given.password),
        role: given.securityRole ?? 'default',
      })
      if (tenant && given.userTenantRole) await tenants.setUser(tenant.name, given.name, given.userTenantRole)
      return users.get(given.name)
    },
    text: ({ username, tenants }) => `Created user ${username}${tenants === 0 ? ', who is in no tenant yet' : ''}.`,
  }),
  listCommand({
    summary: 'List users',
    flags: [DATA_FLAG],
    examples: ['users list'],
    sortBy: 'username',
    list: ({ users }, query) => users.list(query),
    row: (user) => ({
      ...user,
      roles: Object.entries(user.tenant_roles.direct)
        .map((entry) => entry.join(':'))
        .join(','),
    }),
    columns: ['username', 'role', 'roles', 'created_at'],
  }),
  callCommand({
    usage: 'get <name>',
    summary: 'Show a user',
    flags: [DATA_FLAG],
    examples: ['users get ann'],
    call: ({ users }, { name, getData }: One & { getData?: boolean }) => users.get(name, { _get_data: getData }),
  }),
  callCommand({
    usage: 'set-password <name>',
    summary: "Set a user's password",
    flags: [PASSWORD_FLAG],
    examples: ['users set-password admin'],
    call: async ({ users }, { name, password }: One & { password?: string }) =>
      users.change(name, { password: await passwordOf(password) }),
    text: ({ username }) => `Set the password of ${username}.`,
  }),
  callCommand({
    usage: 'set-role <name>',
    summary: "Set a user's role",
    flags: [{ ...ROLE_FLAG, required: true }],
    examples: ['users set-role ann -r viewer'],
    call: ({ users }, { name, securityRole }: One & { securityRole: string }) =>
      users.change(name, { role: securityRole }),
    text: (_user, { name, securityRole }) => `${name} has the role ${securityRole}.`,
  }),
  callCommand({
    usage: 'delete <name>',
    summary: 'Delete a user, and end their tokens and kubeconfigs',
    examples: ['users delete ann'],
    call: ({ users }, { name }: One) => users.delete(name),
    text: ({ username }) => `Deleted user ${username}.`,
  }),
]
