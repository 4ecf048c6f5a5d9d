import { HOSTNAME_LABEL } from '../../names.ts'
import type { Host } from '../host.ts'

/** A host under its own name: the machines that are planned from one template share their host. */
export type Site = { readonly name: string; readonly host: Host; readonly isPlanned?: boolean }

/** How many of some pods are in each domain, which is a value of one node label. */
export class Tally {
  readonly key: string
  /** Whether pods that are ending count. */
  readonly countsEnding: boolean
  readonly #covers: (host: Host) => boolean
  readonly #counts = new Map<string, number>()

  /** With `covers`, it counts as topology spread does: on some hosts only, and no pod that is ending. */
  constructor(key: string, covers?: (host: Host) => boolean) {
    this.key = key
    this.countsEnding = !covers
    this.#covers = covers ?? (() => true)
  }

  get isPerHost(): boolean {
    return this.key === HOSTNAME_LABEL
  }

  get isEmpty(): boolean {
    return this.#counts.size === 0
  }

  domainOf({ name, host }: Site): string | undefined {
    return this.isPerHost ? name : host.labels[this.key]
  }

  in(domain: string | undefined): number {
    return domain === undefined ? 0 : (this.#counts.get(domain) ?? 0)
  }

  at(site: Site): number {
    return this.in(this.domainOf(site))
  }

  /** The count on the emptiest of the hosts that it covers, or zero if it covers none. */
  leastAmong(hosts: readonly Host[]): number {
    const counts = hosts.filter(this.#covers).map((host) => this.at({ name: host.name, host }))
    return counts.reduce((least, count) => Math.min(least, count), counts[0] ?? 0)
  }

  add(site: Site, pods: number): void {
    const domain = this.domainOf(site)
    if (domain === undefined || !this.#covers(site.host)) return
    const count = this.in(domain) + pods
    if (count === 0) this.#counts.delete(domain)
    else this.#counts.set(domain, count)
  }
}
