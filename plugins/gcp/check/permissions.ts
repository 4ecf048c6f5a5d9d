import { z } from 'zod'
import { tolerate } from '../../kit/refusals.ts'
import { validate } from '../../kit/validate.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Account } from '../account.ts'
import { Identity } from '../machines/definition.ts'

const VERBS = {
  addresses: 'create createInternal delete deleteInternal get list setLabels use useInternal',
  disks: 'create createSnapshot delete get list resize setLabels use useReadOnly',
  firewalls: 'create delete get list update',
  forwardingRules: 'create delete get list',
  globalOperations: 'get list',
  images: 'get getFromFamily useReadOnly',
  instances:
    'attachDisk create delete detachDisk get list resume setLabels setMetadata setServiceAccount setTags start use',
  machineTypes: 'get',
  networkEndpointGroups: 'attachNetworkEndpoints create delete detachNetworkEndpoints get list use',
  networks: 'create delete get list updatePolicy use',
  projects: 'get',
  regionBackendServices: 'create delete get update use',
  regionHealthChecks: 'create delete get list update useReadOnly',
  regionOperations: 'get list',
  regions: 'get',
  routes: 'create delete get list',
  snapshots: 'create delete get list setLabels useReadOnly',
  subnetworks: 'create delete get list use useExternalIp',
  zoneOperations: 'get list',
}

/** Those of deploy/gcp/role.json. Google answers for at most 100 in a call. */
export const PERMISSIONS = Object.entries(VERBS).flatMap(([type, verbs]) =>
  verbs.split(' ').map((verb) => `compute.${type}.${verb}`),
)

const ACT_AS = 'iam.serviceAccounts.actAs'

const Granted = z.object({ permissions: z.array(z.string()).default([]) })

export async function checkPermissions(account: Account, signal: AbortSignal): Promise<void> {
  const project = `projects/${account.settings.project}`
  const missing = await missingOn(
    account,
    { api: 'Cloud Resource Manager', resource: project, wanted: PERMISSIONS },
    signal,
  )
  if (missing.length === 0) return
  throw new PluginError(
    'denied',
    `On ${project}, the credential lacks ${missing.join(', ')}. Give it the role in deploy/gcp/role.json.`,
  )
}

export async function checkIdentity(account: Account, email: string, signal: AbortSignal): Promise<void> {
  const resource = `projects/-/serviceAccounts/${validate(Identity, email, 'identity')}`
  if ((await missingOn(account, { api: 'IAM', resource, wanted: [ACT_AS] }, signal)).length === 0) return
  throw new PluginError(
    'denied',
    `The credential lacks ${ACT_AS} on ${email}. Give it the role Service Account User there.`,
  )
}

const ENDPOINTS = { 'Cloud Resource Manager': 'resource_manager_endpoint', IAM: 'iam_endpoint' } as const

type Question = { api: keyof typeof ENDPOINTS; resource: string; wanted: string[] }

/** Nothing else needs these APIs, so one that is switched off is no reason to refuse an install. */
async function missingOn(
  { client, host }: Account,
  { api, resource, wanted }: Question,
  signal: AbortSignal,
): Promise<string[]> {
  const asked = client.testPermissions(ENDPOINTS[api], resource, wanted, signal)
  const answer = await tolerate(/^(SERVICE_DISABLED|ACCESS_NOT_CONFIGURED)$/, asked)
  if (answer === undefined) {
    host.progress(`The credential's permissions on ${resource} were not checked, since the ${api} API is not enabled.`)
    return []
  }
  const { permissions } = validate(Granted, answer, `answer from the cloud's \`${ENDPOINTS[api]}\``)
  return wanted.filter((permission) => !permissions.includes(permission))
}
