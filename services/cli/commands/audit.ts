import { listCommand } from '../listing.ts'
import { flag, type Group } from '../spec.ts'

export const commands: Group = [
  listCommand({
    summary: 'List changes, refused attempts and reads of secrets',
    flags: [flag('-u, --user <name>', "Only this user's"), flag('--from <time>', 'From this time on, in UTC')],
    examples: ['audit list --descending -s 20', 'audit list -u ann --from 2030-01-31 --json'],
    sortBy: 'created_at',
    list: ({ audit }, query, { user, from }) =>
      audit.list({ ...query, username: user, _range: from && `created_at,${from},` }),
    row: (entry) => entry,
    columns: ['created_at', 'username', 'tenant_name', 'status', 'action', 'path', 'subject'],
  }),
]
