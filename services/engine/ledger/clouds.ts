import { type Iaas, type JsonObject, PluginError } from '../../../plugins/sdk/index.ts'
import type { CloudReference, Store } from '../../store/index.ts'
import type { Clock } from '../clock.ts'
import type { Logger } from 'pino'
import type { Plugins } from '../engine.ts'
import { evaluateWithSecrets } from '../evaluation.ts'
import type { Secrecy } from '../secrecy.ts'

type Dependencies = { store: Store; plugins: Plugins; clock: Clock; log: Logger }

export type CloudLocator = { tenant: string; cloud: CloudReference }

/** One account of one cloud, shared by all that this process does there. */
export interface Account {
  readonly iaas: Iaas
  /** Resolves when the account's rate limit allows another call. */
  turn(signal: AbortSignal): Promise<void>
  /** Holds back every call, as the cloud asked. */
  pause(ms: number): void
}

/** Opens clouds. Secrets are read on every use, so a changed credential counts from the next call. */
export class Clouds {
  readonly #dependencies: Dependencies
  readonly #accounts = new Map<string, { settings: string; account: Account }>()

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies
  }

  async account(locator: CloudLocator, secrecy: Secrecy): Promise<Account> {
    const { clock, log } = this.#dependencies
    const settings = await this.#settings(locator, secrecy)
    const name = JSON.stringify([locator.tenant, locator.cloud])
    const known = this.#accounts.get(name)
    if (known?.settings === JSON.stringify(settings)) return known.account
    const account = limited(await this.#open(locator, settings, (message) => log.info(message)), clock)
    this.#accounts.set(name, { settings: JSON.stringify(settings), account })
    return account
  }

  /** A client of the caller's own, which tells it of slow work. */
  async open(locator: CloudLocator, secrecy: Secrecy, progress: (message: string) => void): Promise<Iaas> {
    return this.#open(locator, await this.#settings(locator, secrecy), progress)
  }

  async #settings({ tenant, cloud }: CloudLocator, secrecy: Secrecy): Promise<JsonObject> {
    const { iaas: _name, ...settings } = cloud
    return (await evaluateWithSecrets(settings, this.#dependencies.store, tenant, secrecy)) as JsonObject
  }

  async #open({ cloud }: CloudLocator, settings: JsonObject, progress: (message: string) => void): Promise<Iaas> {
    const { plugins } = this.#dependencies
    const plugin = await plugins.load(cloud.iaas)
    if (!plugin?.openIaas) throw new PluginError('invalid', `There is no IaaS plugin named '${cloud.iaas}'.`)
    return plugin.openIaas(settings, plugins.host(cloud.iaas, progress))
  }
}

function limited(iaas: Iaas, clock: Clock): Account {
  const spacingMs = 1000 / (iaas.callsPerSecond ?? Number.POSITIVE_INFINITY)
  let nextTurn = 0
  return {
    iaas,
    async turn(signal) {
      const turn = Math.max(nextTurn, clock.now())
      nextTurn = turn + spacingMs
      if (turn > clock.now()) await clock.sleep(turn - clock.now(), signal)
      signal.throwIfAborted()
    },
    pause(ms) {
      nextTurn = Math.max(nextTurn, clock.now() + ms)
    },
  }
}
