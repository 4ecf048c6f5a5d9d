import { type DeploymentRecord, deployments, labels, type Sql } from '../store/index.ts'
import { Refusal } from './refusal.ts'

/** A label on a shared deployment: the uid of one that uses it, a slash, and that one's instance. */
export const USED_BY = 'slipway-used-by'

/** `verb` is what was to be done to it. */
export async function refuseUsed(sql: Sql, { uid, id, tenant }: DeploymentRecord, verb: string): Promise<void> {
  const users = new Set<string>()
  for (const { value } of (await labels.of(sql, uid)).filter(({ key }) => key === USED_BY)) {
    const user = await deployments.findByUid(sql, value.split('/', 1).join())
    if (user) users.add(user.tenant === tenant ? user.id : 'one in another tenant')
  }
  if (users.size === 0) return
  throw new Refusal(
    'dependent_exists_error',
    `Deployment '${id}' cannot be ${verb}: it is a shared resource of ${[...users].join(', ')}. Uninstall those first, or force it.`,
  )
}
