import { readFile } from 'node:fs/promises'
import type { RequestOptions } from 'node:https'
import { isIPv6 } from 'node:net'
import { load } from 'js-yaml'

/** The way into one API server. */
export type Access = {
  server: string
  /** Asked again now and then, since tokens in files and from credential plugins rotate. */
  credentials(): Promise<RequestOptions>
}

type Fields = Record<string, unknown>

const INLINE_FIELDS = ['server', 'certificate-authority-data', 'client-certificate-data', 'client-key-data', 'token']

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount'

/** The way that every pod has into its own cluster. */
export function podAccess(env: NodeJS.ProcessEnv): Access {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port = '443' } = env
  const read = (name: string): Promise<string> => readFile(`${SERVICE_ACCOUNT}/${name}`, 'utf8')
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    credentials: async () => ({
      ca: await read('ca.crt'),
      headers: { authorization: `Bearer ${await read('token')}` },
    }),
  }
}

/**
 * The stock client takes 70 MB and half a second to load, so it is called only for a kubeconfig that needs it.
 * With `files`, the text is that of the first. The others fill its gaps, and a path starts at its file's folder.
 */
export async function readKubeconfig(text: string, files: string[] = []): Promise<Access> {
  let access: Access
  try {
    access = inlineAccess(load(text)) ?? (await stockAccess(text, files))
  } catch {
    // The parser's own message quotes the text around the fault, which may be a private key.
    throw new Error('The kubeconfig cannot be read. Check it with `kubectl config view`.')
  }
  if (!access.server.startsWith('https://') || !URL.canParse(access.server)) {
    throw new Error("The kubeconfig's current context must name a cluster with an https:// server.")
  }
  return { ...access, server: access.server.replace(/\/$/, '') }
}

/** Undefined unless the current context has nothing but an address, and credentials in the text itself. */
function inlineAccess(document: unknown): Access | undefined {
  const config = fieldsOf(document)
  const entry = (kind: string, name: unknown): Fields => {
    const list = config[`${kind}s`]
    return fieldsOf(Array.isArray(list) && list.map(fieldsOf).find((item) => item.name === name)?.[kind])
  }
  const context = entry('context', config['current-context'])
  const fields = { ...entry('cluster', context.cluster), ...entry('user', context.user) }
  if (!isInline(fields)) return undefined
  const decoded = (name: string): Buffer | undefined => (fields[name] ? Buffer.from(fields[name], 'base64') : undefined)
  const options = {
    ca: decoded('certificate-authority-data'),
    cert: decoded('client-certificate-data'),
    key: decoded('client-key-data'),
    headers: fields.token ? { authorization: `Bearer ${fields.token}` } : {},
  }
  return { server: fields.server ?? '', credentials: async () => options }
}

function isInline(fields: Fields): fields is Record<string, string> {
  return Object.entries(fields).every(([name, value]) => INLINE_FIELDS.includes(name) && typeof value === 'string')
}

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' ? { ...value } : {}
}

async function stockAccess(text: string, files: string[]): Promise<Access> {
  const { KubeConfig } = await import('@kubernetes/client-node')
  const config = new KubeConfig()
  if (files.length === 0) config.loadFromString(text)
  // Of two entries of one name, the first counts.
  const parts = files.map((file) => {
    const part = new KubeConfig()
    part.loadFromFile(file)
    return part
  })
  if (parts.length > 0) {
    config.loadFromOptions({
      clusters: parts.flatMap(({ clusters }) => clusters),
      users: parts.flatMap(({ users }) => users),
      contexts: parts.flatMap(({ contexts }) => contexts),
      currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext,
    })
  }
  const cluster = config.getCurrentCluster()
  return {
    server: cluster?.server ?? '',
    async credentials() {
      const options: RequestOptions = {}
      await config.applyToHTTPSOptions(options)
      // Its agent keeps no connection open, but is the only one that knows the way through a proxy.
      if (!cluster?.proxyUrl) delete options.agent
      return options
    },
  }
}
