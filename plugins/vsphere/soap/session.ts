import { z } from 'zod'
import { hasCode } from '../../kit/refusals.ts'
import { unlessAborted } from '../../kit/shared-reads.ts'
import { PluginError } from '../../sdk/index.ts'
import { exchange, type Line, NotSoap, type Request } from './exchange.ts'
import { Fault } from './faults.ts'
import { Reference } from './shapes.ts'
import { Ref } from './xml.ts'

/** The first in which a disk can be marked to outlive its machine. */
const OLDEST_VERSION = '6.7'
const LOGIN_TIMEOUT_MS = 120_000

const Managers = z.object({
  sessionManager: Reference,
  propertyCollector: Reference,
  searchIndex: Reference,
  taskManager: Reference,
  authorizationManager: Reference,
  vStorageObjectManager: Reference,
})
const Service = z.looseObject({ about: z.object({ apiType: z.string(), apiVersion: z.string() }) })
const User = z.object({ key: z.string(), userName: z.string() })

export type Managers = z.infer<typeof Managers>

type Access = { url: string; username: string; password: string; ca_certificate?: string | undefined }

/** Calls within one login. */
type Link = {
  managers: Managers
  user: z.infer<typeof User>
  send: <Answer>(request: Request<Answer>) => Promise<Answer>
}

type Login = Omit<Link, 'send'> & { line: Line }

/** One login that all calls share. It is made when first needed, and again once vCenter has ended it. */
export class Session {
  readonly #access: Access
  #login: Promise<Login> | undefined

  constructor(access: Access) {
    this.#access = access
  }

  /** If the login has lapsed, the work starts over. So it may change something only in its last call. */
  async run<Result>(signal: AbortSignal, work: (link: Link) => Promise<Result>): Promise<Result> {
    const attempt = async (login: Promise<Login>): Promise<Result> => {
      const { line, ...rest } = await unlessAborted(login, signal)
      return work({ ...rest, send: async (request) => (await exchange({ ...line, signal }, request)).answer })
    }
    const login = this.#current()
    try {
      return await attempt(login)
    } catch (error) {
      if (!hasCode(error, /^NotAuthenticated$/)) throw error
      this.#forget(login)
      return attempt(this.#current())
    }
  }

  #current(): Promise<Login> {
    if (this.#login) return this.#login
    const login = logIn(this.#access)
    login.catch(() => this.#forget(login))
    this.#login = login
    return login
  }

  #forget(login: Promise<Login>): void {
    if (this.#login === login) this.#login = undefined
  }
}

async function logIn({ url, username: userName, password, ca_certificate: ca }: Access): Promise<Login> {
  // Not a caller's signal: the others still want the login.
  const first = { url, ca, version: OLDEST_VERSION, signal: AbortSignal.timeout(LOGIN_TIMEOUT_MS) }
  const { managers, version } = await identify(first)
  const fields = { _this: managers.sessionManager, userName, password }
  try {
    const { answer: user, cookie } = await exchange({ ...first, version }, { method: 'Login', fields, answer: User })
    return { managers, user, line: { ...first, version, cookie } }
  } catch (error) {
    if (!(error instanceof Fault)) throw error
    // vCenter's own words are left out, since they might quote the request.
    const reason = error.code === 'InvalidLogin' ? 'the username or password is wrong, or has expired' : error.code
    throw new PluginError(error.kind, `The vCenter at ${url} refused the login: ${reason}.`)
  }
}

/** Only what says that it is a vCenter is sent the password. */
async function identify(line: Line): Promise<{ managers: Managers; version: string }> {
  const wrong = (what: string): PluginError => new PluginError('invalid', `The endpoint ${line.url} ${what}`)
  const fields = { _this: new Ref('ServiceInstance', 'ServiceInstance') }
  const { answer } = await exchange(line, { method: 'RetrieveServiceContent', fields, answer: Service }).catch(
    (error: unknown) => {
      throw error instanceof NotSoap ? wrong(`is not a vCenter's. Check \`url\`. ${error.message}`) : error
    },
  )
  const { apiType, apiVersion: version } = answer.about
  if (apiType !== 'VirtualCenter') throw wrong('is an ESXi host, which cannot clone. Give its vCenter as `url`.')
  const managers = Managers.safeParse(answer).data
  if (!managers || version.localeCompare(OLDEST_VERSION, 'en', { numeric: true }) < 0) {
    throw wrong(`is a vCenter ${version}. Slipway needs ${OLDEST_VERSION} or later.`)
  }
  return { managers, version }
}
