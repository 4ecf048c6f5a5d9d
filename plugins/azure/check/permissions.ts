import { z } from 'zod'
import { PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { ifGone } from '../arm/errors.ts'
import { parseId } from '../arm/ids.ts'
import { IDENTITY_TYPE } from '../machines/definition.ts'
import { unregisteredProviders } from '../providers.ts'

const NEEDED: Record<string, string[]> = {
  'Microsoft.Authorization': ['permissions/read'],
  'Microsoft.Compute': [
    ...manage('disks', 'beginGetAccess'),
    ...manage('snapshots', 'beginGetAccess'),
    ...manage('virtualMachines', 'start'),
    'virtualMachines/instanceView/read',
    'locations/diskOperations/read',
    'locations/operations/read',
    'locations/publishers/artifacttypes/offers/skus/versions/read',
    'locations/usages/read',
    'skus/read',
  ],
  'Microsoft.Network': [
    ...manage('loadBalancers'),
    'loadBalancers/backendAddressPools/write',
    ...manage('networkInterfaces', 'join'),
    ...manage('networkSecurityGroups', 'join'),
    ...manage('publicIPAddresses', 'join'),
    ...manage('routeTables', 'join'),
    ...manage('virtualNetworks', 'joinLoadBalancer'),
    'virtualNetworks/subnets/write',
    'virtualNetworks/subnets/delete',
    'virtualNetworks/subnets/join/action',
    'locations/operations/read',
    'locations/usages/read',
  ],
  'Microsoft.Resources': [
    ...manage('subscriptions/resourceGroups'),
    'subscriptions/resourceGroups/resources/read',
    'subscriptions/operationresults/read',
    'subscriptions/providers/read',
  ],
}

/** What the credential must be allowed on the subscription. deploy/azure/role.json grants these. */
export const ACTIONS = Object.entries(NEEDED).flatMap(([provider, actions]) =>
  actions.map((action) => `${provider}/${action}`),
)

const Grant = z.object({ actions: z.array(z.string()).default([]), notActions: z.array(z.string()).default([]) })
const Page = z.object({ value: z.array(Grant), nextLink: z.string().nullish() })

type Grant = z.infer<typeof Grant>

/** What the credential's roles allow at a scope, which is the id of a subscription or a resource. */
export async function grantsAt({ clients }: Account, scope: string, signal: AbortSignal): Promise<Grant[]> {
  const grants: Grant[] = []
  let url: string | null | undefined = `${scope}/providers/Microsoft.Authorization/permissions?api-version=2022-04-01`
  while (url) {
    const page: z.infer<typeof Page> = Page.parse((await clients.get(url, signal)).body)
    grants.push(...page.value)
    url = page.nextLink
  }
  return grants
}

export function checkPermissions(grants: Grant[]): void {
  const missing = ACTIONS.filter((action) => !allows(grants, action))
  if (missing.length === 0) return
  const remedy = 'Give it the role in deploy/azure/role.json, or Contributor.'
  throw new PluginError('denied', `On the subscription, the credential lacks ${missing.join(', ')}. ${remedy}`)
}

export async function checkProviders(account: Account, grants: Grant[], signal: AbortSignal): Promise<void> {
  const names = await unregisteredProviders(account, signal)
  const barred = names.filter((name) => !allows(grants, `${name}/register/action`))
  if (barred.length > 0) {
    const commands = barred.map((name) => `\`az provider register --namespace ${name}\``).join(' and ')
    throw new PluginError('denied', `The subscription is not registered with ${barred.join(' and ')}. Run ${commands}.`)
  }
  if (names.length > 0) {
    account.host.progress(
      `The subscription will be registered with ${names.join(' and ')}. Its quotas are not known until then.`,
    )
  }
}

export async function checkIdentity(account: Account, id: string, signal: AbortSignal): Promise<void> {
  parseId(id, IDENTITY_TYPE)
  const grants = await grantsAt(account, id, signal).catch(ifGone)
  if (grants && !allows(grants, `${IDENTITY_TYPE}/assign/action`)) {
    const remedy = 'Give it the role Managed Identity Operator on that identity.'
    throw new PluginError('denied', `The credential lacks ${IDENTITY_TYPE}/assign/action on ${id}. ${remedy}`)
  }
  const identity = grants && (await account.clients.get(`${id}?api-version=2023-01-31`, signal).catch(ifGone))
  if (!identity) throw new PluginError('invalid', `Azure has no managed identity ${id}.`)
}

/** One role's exceptions take nothing from another role. */
function allows(grants: Grant[], action: string): boolean {
  const covers = (pattern: string): boolean =>
    new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 'i').test(action)
  return grants.some(({ actions, notActions }) => actions.some(covers) && !notActions.some(covers))
}

function manage(type: string, action?: string): string[] {
  return ['read', 'write', 'delete', ...(action ? [`${action}/action`] : [])].map((verb) => `${type}/${verb}`)
}
