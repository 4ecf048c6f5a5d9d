import { z } from 'zod'
import { jsonIn, type Reply, send } from '../../kit/http.ts'
import { PluginError } from '../../sdk/index.ts'
import { OpenStackError } from '../api/errors.ts'
import type { Credential } from './credential.ts'

const Endpoint = z.object({ interface: z.string(), region_id: z.string().nullish(), url: z.string() })

const Issued = z.object({
  token: z.object({
    issued_at: z.coerce.date(),
    expires_at: z.coerce.date(),
    project: z.object({ id: z.string() }),
    roles: z.array(z.object({ name: z.string() })),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(Endpoint) })),
  }),
})

type Catalogue = z.infer<typeof Issued>['token']['catalog']

/** How much of a token's life is used. Nova goes on using it after its reply, to build a server. */
const USEFUL_SHARE = 0.5

export type Token = {
  text: string
  /** By this computer's clock, which need not agree with the cloud's. */
  renewAt: number
  project: string
  roles: string[]
  region: string
  /** By the type of service. */
  endpoints: Map<string, string>
}

export async function logIn(credential: Credential, ca: string | undefined, signal: AbortSignal): Promise<Token> {
  const { identity, project, suspects, secret } = credential
  const ask = (scope?: object): Promise<Reply> =>
    send({
      url: `${credential.url}/auth/tokens`,
      method: 'POST',
      headers: { 'content-type': 'application/json', accept: 'application/json' },
      body: JSON.stringify({ auth: { identity, scope } }),
      ca,
      signal,
    })

  const reply = await ask(project?.scope)
  // Keystone refuses a wrong project in the same words as a wrong password.
  if (reply.status === 401 && project && (await ask()).status === 201) {
    const remedy = "Check the project, its domain, and the user's role in it."
    throw new PluginError('denied', `Keystone takes the password, but not for the project ${project.name}. ${remedy}`)
  }
  if (reply.status === 401 || (reply.status === 404 && /application credential/i.test(reply.text))) {
    throw new PluginError('denied', `Keystone at ${credential.url} refused the login. Check ${suspects}.`)
  }
  if ([400, 403, 429].includes(reply.status) || reply.status >= 500) {
    throw new OpenStackError('Keystone', 'log in', reply, secret)
  }
  return tokenIn(reply, credential)
}

function tokenIn(reply: Reply, credential: Credential): Token {
  const token = Issued.safeParse(jsonIn(reply.text)).data?.token
  const text = reply.headers['x-subject-token']
  if (!token || typeof text !== 'string') {
    const problem = `${credential.url} does not answer as Keystone does (HTTP ${reply.status})`
    throw new PluginError('invalid', `${problem}. Check auth_url.`)
  }
  const region = regionIn(token.catalog, credential)
  const endpoints = token.catalog.flatMap(({ type, endpoints }) =>
    endpoints
      .filter((endpoint) => endpoint.interface === credential.interface && (endpoint.region_id ?? '') === region)
      .map(({ url }) => [type, url.replace(/\/+$/, '')] as const),
  )
  return {
    text,
    renewAt: Date.now() + (token.expires_at.getTime() - token.issued_at.getTime()) * USEFUL_SHARE,
    project: token.project.id,
    roles: token.roles.map(({ name }) => name),
    region,
    endpoints: new Map(endpoints),
  }
}

function regionIn(catalogue: Catalogue, { region, interface: side }: Credential): string {
  const offered = catalogue.filter(({ type }) => type === 'compute').flatMap(({ endpoints }) => endpoints)
  const reachable = offered.filter((endpoint) => endpoint.interface === side)
  const regions = [...new Set(reachable.map(({ region_id }) => region_id ?? ''))]
  if (regions.length === 0) {
    throw new PluginError('invalid', `OpenStack's catalogue has no ${side} endpoint of Nova. Check \`interface\`.`)
  }
  const chosen = region ?? (regions.length === 1 ? regions[0] : undefined)
  if (chosen !== undefined && regions.includes(chosen)) return chosen
  const problem = region === undefined ? 'has several regions' : `has no region ${region}`
  throw new PluginError('invalid', `This OpenStack ${problem}. Set \`region\` to one of: ${regions.join(', ')}.`)
}
