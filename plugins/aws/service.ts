import { classify } from './errors.ts'
import { endpointOf, type ServiceName, type Settings } from './settings.ts'

const QUIET = 'AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED'

/** The actions of one of the SDK's packages, by the names that a policy has for them. */
export type Action<Sdk> = { [Name in keyof Sdk]: Name extends `${infer Action}Command` ? Action : never }[keyof Sdk]

type CommandOf<Sdk, Name extends string> = Sdk[`${Name}Command` & keyof Sdk]

export type Input<Sdk, Name extends string> =
  CommandOf<Sdk, Name> extends { prototype: { input: infer Input } } ? Input : never

type Output<Sdk, Name extends string> =
  CommandOf<Sdk, Name> extends {
    prototype: { resolveMiddleware(...given: never[]): (request: never) => Promise<{ output: infer Output }> }
  }
    ? Output
    : never

/** One service, for the length of one call of the plugin. It throws only what has been classified. */
export interface Caller<Sdk> {
  send<Name extends Action<Sdk>>(action: Name, input: Input<Sdk, Name>): Promise<Output<Sdk, Name>>
  /** One field of every page. */
  list<Name extends Action<Sdk>, Field extends keyof Output<Sdk, Name>>(
    action: Name,
    field: Field,
    input: Input<Sdk, Name>,
  ): Promise<NonNullable<Output<Sdk, Name>[Field]>>
}

type Reply = Record<PropertyKey, unknown>
type Client = { send(command: object, options: { abortSignal: AbortSignal }): Promise<Reply> }
type Connection = { client: Client; commands: Record<`${string}Command`, new (input: unknown) => object> }

type Package<Sdk> = {
  name: ServiceName
  load(): Promise<Sdk>
  client: keyof Sdk
  /** Where the service answers, if not in the account's own region. */
  region?: string
}

/** One of the SDK's packages. They are large, so each is loaded by its first call. */
export class Service<Sdk> {
  readonly #package: Package<Sdk>
  readonly #settings: Settings
  #connection: Promise<Connection> | undefined

  constructor(settings: Settings, sdk: Package<Sdk>) {
    this.#settings = settings
    this.#package = sdk
  }

  caller(signal: AbortSignal): Caller<Sdk> {
    return {
      send: (action, input) => this.#send(action, input as object, signal) as never,
      list: (action, field, input) => this.#list(action, field, input as object, signal) as never,
    }
  }

  async #send(action: string, input: object, signal: AbortSignal): Promise<Reply> {
    const { client, commands } = await (this.#connection ??= this.#connect())
    const Command = commands[`${action}Command`] as new (input: unknown) => object
    try {
      return await client.send(new Command(input), { abortSignal: signal })
    } catch (error) {
      signal.throwIfAborted()
      const { credentials } = this.#settings
      const secrets = [...(credentials === 'default' ? [] : Object.values(credentials)), (input as Reply).UserData]
      throw classify(error, `${this.#package.name}:${action}`, secrets)
    }
  }

  /** A page may be empty and still have another after it. */
  async #list(action: string, field: PropertyKey, input: object, signal: AbortSignal): Promise<unknown[]> {
    const items: unknown[] = []
    for (let place: object | undefined = {}; place; ) {
      const page = await this.#send(action, { ...input, ...place }, signal)
      items.push(...((page[field] ?? []) as unknown[]))
      const { NextToken, NextMarker } = page
      if (NextToken) place = { NextToken }
      else place = NextMarker ? { Marker: NextMarker } : undefined
    }
    return items
  }

  async #connect(): Promise<Connection> {
    const { credentials } = this.#settings
    const { name, client, region = this.#settings.region } = this.#package
    const sdk = await this.#package.load()
    const Client = sdk[client] as new (config: object) => Client
    const config = {
      region,
      endpoint: endpointOf(this.#settings, name),
      // One manager serves many accounts, so its own environment must not send their calls elsewhere.
      ignoreConfiguredEndpointUrls: true,
      // `auto` would ask the metadata service.
      defaultsMode: 'standard',
      maxAttempts: 1,
      requestHandler: { connectionTimeout: 10_000, requestTimeout: 60_000, throwOnRequestTimeout: true },
      ...(credentials !== 'default' && {
        credentials: {
          accessKeyId: credentials.access_key_id,
          secretAccessKey: credentials.secret_access_key,
          sessionToken: credentials.session_token,
        },
      }),
    }
    return { client: quietly(() => new Client(config)), commands: sdk as Connection['commands'] }
  }
}

/** A client's constructor warns that later releases of the SDK will drop Node 20, which no user can act on. */
function quietly<Result>(construct: () => Result): Result {
  const before = process.env[QUIET]
  process.env[QUIET] = 'true'
  try {
    return construct()
  } finally {
    if (before === undefined) delete process.env[QUIET]
    else process.env[QUIET] = before
  }
}
