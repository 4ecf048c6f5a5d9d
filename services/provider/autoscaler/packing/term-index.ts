import { type Labels, selects } from '../../model/selectors.ts'
import type { Badge, PodTerm } from '../../model/shape.ts'
import { remember } from '../../runtime/collections.ts'

/** Things that each apply to the pods that match all of some terms, found by a pod's labels without trying them all. */
export class TermIndex<T> {
  readonly #namespaces: ReadonlyMap<string, Labels>
  /** Each under one label that it requires, or else under the empty string. */
  readonly #entries = new Map<string, { terms: PodTerm[]; value: T }[]>()

  constructor(namespaces: ReadonlyMap<string, Labels>) {
    this.#namespaces = namespaces
  }

  add(terms: PodTerm[], value: T): void {
    const [required = ''] = terms.flatMap(({ selector }) => labelsIn(selector?.matchLabels ?? {}))
    remember(this.#entries, required, () => []).push({ terms, value })
  }

  matching(badge: Badge): T[] {
    return ['', ...labelsIn(badge.labels)]
      .flatMap((label) => this.#entries.get(label) ?? [])
      .filter(({ terms }) => terms.every((term) => this.#matches(term, badge)))
      .map(({ value }) => value)
  }

  #matches({ namespaces, namespaceSelector, selector }: PodTerm, { namespace, labels }: Badge): boolean {
    const isInScope =
      namespaces.includes(namespace) || selects(namespaceSelector, this.#namespaces.get(namespace) ?? {})
    return isInScope && selects(selector, labels)
  }
}

function labelsIn(labels: Labels): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`)
}
