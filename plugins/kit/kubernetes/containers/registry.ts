import { hash } from 'node:crypto'
import { type Reply, send } from '../../http.ts'

/** `user:password`, by a registry's host. */
export type Logins = Record<string, string>

/** By a registry's host, the URLs to try before it. */
export type Mirrors = Record<string, string[]>

type Access = { mirrors: Mirrors; logins: Logins; signal: AbortSignal }

export const DOCKER_HUB = 'docker.io'

const TIMEOUT_MS = 10_000
const MOST_REDIRECTS = 5
const DIGEST = /^sha256:[\da-f]{64}$/
const REFERENCE = /^(?:([\w-]+(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)|localhost)\/)?([a-z\d][a-z\d._/-]*)(?::(\w[\w.-]*))?$/

/** An index comes first: its digest holds for every architecture. */
const ACCEPTED = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ')

type Image = { host: string; repository: string; tag: string }

function parse(reference: string): Image {
  const [, host = DOCKER_HUB, path, tag = 'latest'] = REFERENCE.exec(reference) ?? []
  if (!path) throw new Error('that is not the name of an image')
  return { host, tag, repository: host === DOCKER_HUB && !path.includes('/') ? `library/${path}` : path }
}

/** As containerd has it, only loopback is spoken to in the clear. */
function ownUrlOf(host: string): string {
  if (host === DOCKER_HUB) return 'https://registry-1.docker.io'
  return `${/^(localhost|127\.[\d.]+)(:|$)/.test(host) ? 'http' : 'https'}://${host}`
}

/** The digest that a tag stands for now, from the first of the mirrors and the registry that has it. */
export async function resolveTag(reference: string, { mirrors, logins, signal }: Access): Promise<string> {
  const image = parse(reference)
  const own = ownUrlOf(image.host)
  const reasons: string[] = []
  for (const url of [...(mirrors[image.host] ?? []), own]) {
    const patience = AbortSignal.timeout(TIMEOUT_MS)
    try {
      return await ask(url, image, url === own ? logins[image.host] : undefined, AbortSignal.any([signal, patience]))
    } catch (error) {
      signal.throwIfAborted()
      reasons.push(patience.aborted ? `${url} does not answer` : (error as Error).message.replace(/\.$/, ''))
    }
  }
  throw new Error(reasons.join('; '))
}

async function ask(base: string, image: Image, login: string | undefined, signal: AbortSignal): Promise<string> {
  const url = `${base.replace(/(\/v2)?\/?$/, '')}/v2/${image.repository}/manifests/${image.tag}?ns=${image.host}`
  const { reply, ...request } = await head(new URL(url), { image, login, signal })
  if (reply.status === 404) throw new Error(`${base} has no such image`)
  if (reply.status === 401 || reply.status === 403) throw new Error(`${base} has no such image, or wants another login`)
  if (reply.status !== 200) throw new Error(`${base} answered ${reply.status}`)
  const stated = String(reply.headers['docker-content-digest'])
  if (DIGEST.test(stated)) return stated
  const { status, text } = await send({ ...request, signal })
  if (status !== 200) throw new Error(`${base} answered ${status}`)
  return `sha256:${hash('sha256', text)}`
}

type Asker = { image: Image; login: string | undefined; signal: AbortSignal }

/** Docker Hub counts a GET as a pull, and not a HEAD. A login does not follow a redirect to another origin. */
async function head(
  url: URL,
  asker: Asker,
  redirects = 0,
): Promise<{ reply: Reply; url: URL; headers: Record<string, string> }> {
  const { signal } = asker
  const headers: Record<string, string> = { accept: ACCEPTED }
  let reply = await send({ url, method: 'HEAD', headers, signal })
  if (reply.status === 401) {
    headers.authorization = await answerTo(reply, asker)
    reply = await send({ url, method: 'HEAD', headers, signal })
  }
  const { location } = reply.headers
  if (!location || reply.status < 300 || reply.status >= 400 || redirects === MOST_REDIRECTS)
    return { reply, url, headers }
  const next = new URL(location, url)
  return head(next, next.origin === url.origin ? asker : { ...asker, login: undefined }, redirects + 1)
}

async function answerTo({ headers }: Reply, { image, login, signal }: Asker): Promise<string> {
  const challenge = headers['www-authenticate'] ?? ''
  const basic = login ? `Basic ${Buffer.from(login).toString('base64')}` : ''
  const { realm, service } = Object.fromEntries([...challenge.matchAll(/(\w+)="([^"]*)"/g)].map(([, ...pair]) => pair))
  if (!/^bearer /i.test(challenge) || !URL.canParse(realm)) return basic
  const url = new URL(realm)
  if (service) url.searchParams.set('service', service)
  url.searchParams.set('scope', `repository:${image.repository}:pull`)
  const isPrivate = url.protocol === 'https:' || url.origin === ownUrlOf(url.host)
  const { status, text } = await send({ url, headers: basic && isPrivate ? { authorization: basic } : {}, signal })
  const token = status === 200 && /"(?:access_)?token" *: *"([^"]+)"/.exec(text)?.[1]
  return token ? `Bearer ${token}` : ''
}
