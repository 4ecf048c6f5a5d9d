import { retryAfterMsIn } from '../kit/http.ts'
import { CodedError } from '../kit/refusals.ts'
import type { FailureKind, Shortage } from '../sdk/index.ts'

/** AWS seldom says how long to wait. Its allowances for calls refill within seconds. */
const THROTTLED_MS = 2000

const THROTTLED = /^(RequestLimitExceeded|Throttling|RequestThrottled|TooManyRequests|RequestResourceCountExceeded)$/
const BAD_CREDENTIAL =
  /^(AuthFailure|ExpiredToken|RequestExpired|InvalidClientTokenId|UnrecognizedClient|MissingAuthenticationToken|SignatureDoesNotMatch|InvalidSignature|IncompleteSignature)$/
const NO_CREDENTIAL = /^(CredentialsProviderError|TokenProviderError)$/
export const NOT_PERMITTED = /^(UnauthorizedOperation|AccessDenied)$/
export const NOT_FOUND = /NotFound$/

/** What is thrown while something new does not show yet, or when another worker has just done the same. */
export const OUT_OF_DATE =
  /NotFound$|Duplicate|\.Conflict$|AlreadyAssociated$|AlreadyExists$|^Invalid(Subnet|SecurityGroup|Target)$|^(PriorRequestNotComplete|SnapshotCreationPerVolumeRateExceeded)$/

export const IN_USE = /^DependencyViolation$|InUse$/

/** The first that matches counts. Any other refusal is `invalid`. */
const KINDS: [RegExp, FailureKind, Shortage?][] = [
  [/^(AuthFailure\..*|Blocked|OptInRequired|PendingVerification|OperationNotPermitted)$/, 'denied'],
  [/^Incorrect.*State$|RateExceeded$|^Concurrent|^Idempotent|^(Gateway\.NotAttached|RequestTimeout)$/, 'transient'],
  [OUT_OF_DATE, 'transient'],
  [IN_USE, 'transient'],
  [/^InsufficientFreeAddressesInSubnet$/, 'capacity', 'zone'],
  [/^Insufficient.*Capacity$|^(UnfulfillableCapacity|SpotMaxPriceTooLow|Unsupported)$/, 'capacity'],
  [/(Limit|Count)Exceeded$|^TooMany(?!Tags)/, 'capacity', 'quota'],
]

/** As the Service Quotas console names them. */
const QUOTAS: Record<string, string> = {
  VcpuLimitExceeded: 'Running On-Demand instances, of this family',
  InstanceLimitExceeded: 'Running On-Demand instances, of this family',
  MaxSpotInstanceCountExceeded: 'All Spot Instance Requests, of this family',
  VpcLimitExceeded: 'VPCs per Region',
  InternetGatewayLimitExceeded: 'Internet gateways per Region',
  RouteLimitExceeded: 'Routes per route table',
  RulesPerSecurityGroupLimitExceeded: 'Inbound or outbound rules per security group',
  AddressLimitExceeded: 'EC2-VPC Elastic IPs',
  TooManyLoadBalancers: 'Network Load Balancers per Region',
}

/** AWS was throttling, failing or silent, so the error says nothing of the request itself. */
export function isOutage({ kind, code, retryAfterMs }: CodedError): boolean {
  return retryAfterMs !== undefined || (kind === 'transient' && !KINDS.some(([codes]) => codes.test(code)))
}

type Thrown = Error & { code?: string; $response?: { statusCode: number; headers?: Record<string, string> } }

/** The SDK's error is not kept as the cause: it holds the whole exchange. */
export function classify(thrown: unknown, action: string, secrets: unknown[]): CodedError {
  const { name, message, code: systemCode, $response } = thrown as Thrown
  const code = name.replace(/Exception$/, '')
  const said = scrub(message || (systemCode ?? name), secrets)
  const status = $response?.statusCode

  if (THROTTLED.test(code) || status === 429) {
    const retryAfterMs = retryAfterMsIn($response?.headers?.['retry-after']) ?? THROTTLED_MS
    return new CodedError(code, 'transient', `AWS is getting too many calls, and put off ${action}.`, { retryAfterMs })
  }
  const denial = denialOf(code, action, said)
  if (denial) return new CodedError(code, 'denied', denial)
  if (status === undefined) return new CodedError(code, 'transient', `AWS did not answer ${action}: ${said}`)
  return refusalOf(code, status, action, said)
}

function refusalOf(code: string, status: number, action: string, said: string): CodedError {
  const isRefusal = status >= 400 && status < 500
  const [, kind = isRefusal ? 'invalid' : 'transient', shortage] = KINDS.find(([codes]) => codes.test(code)) ?? []
  const advice = QUOTAS[code] ? ` Have the quota "${QUOTAS[code]}" raised in Service Quotas.` : ''
  return new CodedError(code, kind, `AWS refused ${action} with ${code}: ${said}${advice}`, shortage && { shortage })
}

function denialOf(code: string, action: string, said: string): string | undefined {
  // AWS's own words are left out here, since they can quote the signed request with its session token.
  if (BAD_CREDENTIAL.test(code)) {
    return `AWS refused the credential with ${code}. Check that it is right and has not expired, that the account has enabled the region, and this computer's clock.`
  }
  if (NO_CREDENTIAL.test(code)) return `With \`credentials: default\`, the manager found no credential for AWS: ${said}`
  if (!NOT_PERMITTED.test(code)) return undefined
  // A call can need more than its own action: a launch needs ec2:CreateTags, and perhaps iam:PassRole.
  const missing = /not authorized to perform:? ([\w-]+:\w+)/.exec(said)?.[1] ?? action
  const overruled = /explicit deny in an? ([\w -]+ policy)/.exec(said)?.[1]
  return `The credential lacks the permission ${missing}${overruled ? `: a deny in the ${overruled} overrules it` : ''}.`
}

function scrub(text: string, secrets: unknown[]): string {
  return secrets
    .filter((secret): secret is string => typeof secret === 'string' && secret !== '')
    .reduce((rest, secret) => rest.replaceAll(secret, '…'), text)
    .replace(/[\w+/=-]{120,}/g, '…')
}
