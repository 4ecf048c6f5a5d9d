import { createPrivateKey } from 'node:crypto'
import { z } from 'zod'
import { jsonIn } from '../kit/http.ts'
import { Certificate } from '../kit/validate.ts'

const HttpsUrl = z.url({ protocol: /^https$/, error: 'expected an https:// URL' }).transform(originOf)

const Project = z
  .string()
  .regex(/^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$/, "expected a project's id, and not its name or number")

const KEY_FILE = "expected `default`, or the whole of a service account's key file, as valid JSON"

/** No other field is read: the URLs in a key file could send a login anywhere. */
const KeyFile = z.object(
  {
    type: z.literal('service_account', "expected a service account's key, and no other kind of credential"),
    project_id: Project,
    client_email: z.email(),
    private_key_id: z.string().optional(),
    private_key: z.string().refine(isRsaKey, 'expected an RSA key in PEM form'),
  },
  KEY_FILE,
)

const Prices = z.record(z.string(), z.number().nonnegative()).default({})

export const Settings = z
  .strictObject({
    project: Project.nullish(),
    region: z.string().regex(/^[a-z]+(-[a-z]+)+\d+$/, 'expected a name such as us-central1'),
    /** Null stands for `default`. */
    credentials: z.preprocess(readKeyFile, KeyFile.nullable()),
    endpoint: HttpsUrl.default('https://compute.googleapis.com'),
    resource_manager_endpoint: HttpsUrl.default('https://cloudresourcemanager.googleapis.com'),
    iam_endpoint: HttpsUrl.default('https://iam.googleapis.com'),
    ca_certificate: Certificate.optional(),
    metadata_url: z
      .url({ protocol: /^http$/, error: 'expected an http:// URL' })
      .transform(originOf)
      .default('http://169.254.169.254'),
    prices: Prices,
    spot_prices: Prices,
    root_disk_gib: z.int().min(10).max(65_536).default(50),
    visibility_delay: z.number().nonnegative().default(15),
    poll_interval: z.number().positive().default(2),
  })
  .transform(({ project, ...settings }, context) => {
    const chosen = project ?? settings.credentials?.project_id
    if (chosen) return { ...settings, project: chosen }
    context.addIssue({
      code: 'custom',
      path: ['project'],
      message: 'expected one, since there is no key file to name it',
    })
    return z.NEVER
  })

export type Settings = z.infer<typeof Settings>

function readKeyFile(given: unknown): unknown {
  // Only the word asks for the manager's own credential, and never a value that is missing.
  if (given === 'default') return null
  // Trimming also drops the byte order mark that Windows' editors add.
  return (typeof given === 'string' ? jsonIn(given.trim()) : given) ?? undefined
}

function isRsaKey(pem: string): boolean {
  try {
    return createPrivateKey(pem).asymmetricKeyType === 'rsa'
  } catch {
    return false
  }
}

function originOf(url: string): string {
  return new URL(url).origin
}
