import { type Iaas, type JsonObject, PluginError } from '../../../plugins/sdk/index.ts'
import type { CloudReference } from '../../store/index.ts'
import type { Clock } from '../clock.ts'
import type { Surroundings } from '../engine.ts'
import { evaluateWithSecrets } from '../evaluation.ts'
import type { Metrics } from '../metrics.ts'
import type { Secrecy } from '../secrecy.ts'
import { findUpload, openUpload, versionAsked } from '../uploaded/index.ts'
import { metered } from './metered.ts'
import { pluginRecords } from './plugin-records.ts'

/** `deployment` is a uid. Its lock says which version of an uploaded plugin is meant. */
export type CloudLocator = { tenant: string; cloud: CloudReference; deployment?: string }

/** One account of one cloud, shared by all that this process does there. */
export interface Account {
  readonly iaas: Iaas
  /** Resolves when the account's rate limit allows another call. */
  turn(signal: AbortSignal): Promise<void>
  /** Holds back every call, as the cloud asked. */
  pause(ms: number): void
}

type Progress = (message: string) => void

/** Only an uploaded plugin has a digest. */
type Opener = { digest?: string; open: (settings: JsonObject, progress: Progress) => Promise<Iaas> }

/** An account's client is large, and every plan that someone tries may name another account. */
const IDLE_MS = 60 * 60_000

/** Opens clouds. Secrets are read on every use, so a changed credential counts from the next call. */
export class Clouds {
  readonly #surroundings: Surroundings
  readonly #metrics: Metrics
  readonly #accounts = new Map<string, { settings: string; account: Promise<Account>; usedAt: number }>()

  constructor(surroundings: Surroundings, metrics: Metrics) {
    this.#metrics = metrics
    this.#surroundings = surroundings
  }

  async account(locator: CloudLocator, secrecy: Secrecy): Promise<Account> {
    const { clock, log } = this.#surroundings
    const settings = await this.#settings(locator, secrecy)
    const { digest, open } = await this.#pluginFor(locator)
    const name = JSON.stringify([locator.tenant, locator.cloud, digest])
    const known = this.#accounts.get(name)
    const now = clock.now()
    if (known?.settings === JSON.stringify(settings)) {
      known.usedAt = now
      return known.account
    }
    for (const [other, { usedAt }] of this.#accounts) if (now - usedAt > IDLE_MS) this.#accounts.delete(other)
    const account = open(settings, (message) => log.info(secrecy.redact(message))).then((iaas) => limited(iaas, clock))
    this.#accounts.set(name, { settings: JSON.stringify(settings), account, usedAt: now })
    account.catch(() => this.#accounts.delete(name))
    return account
  }

  /** A client of the caller's own, which tells it of slow work. An uploaded plugin would need a process for that. */
  async open(locator: CloudLocator, secrecy: Secrecy, progress: Progress): Promise<Iaas> {
    const { digest, open } = await this.#pluginFor(locator)
    return digest ? (await this.account(locator, secrecy)).iaas : open(await this.#settings(locator, secrecy), progress)
  }

  async #settings({ tenant, cloud }: CloudLocator, secrecy: Secrecy): Promise<JsonObject> {
    const { iaas: _name, plugin_version: _version, ...settings } = cloud
    return (await evaluateWithSecrets(settings, this.#surroundings.store, tenant, secrecy)) as JsonObject
  }

  async #pluginFor(locator: CloudLocator): Promise<Opener> {
    const { open, ...rest } = await this.#findPlugin(locator)
    return { ...rest, open: async (...given) => metered(await open(...given), locator.cloud.iaas, this.#metrics) }
  }

  async #findPlugin(locator: CloudLocator): Promise<Opener> {
    const { plugins, store } = this.#surroundings
    const name = locator.cloud.iaas
    const records = pluginRecords(store, locator.tenant, name)
    const builtIn = await plugins.load(name)
    const openIaas = builtIn?.openIaas?.bind(builtIn)
    if (openIaas)
      return { open: async (settings, progress) => openIaas(settings, plugins.host(name, progress), records) }

    const upload = await findUpload(this.#surroundings, locator)
    if (!upload) {
      const version = versionAsked(locator.cloud)
      throw new PluginError(
        'invalid',
        `There is no IaaS plugin named '${name}'${version ? ` of version ${version}` : ''}.`,
      )
    }
    return {
      digest: upload.digest,
      open: (settings, progress) =>
        openUpload(
          this.#surroundings,
          upload,
          { name, records, log: (line) => progress(`${name}: ${line}`) },
          settings,
        ),
    }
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
