import type { Placement } from '../../model/shape.ts'
import { remember } from '../../runtime/collections.ts'
import { type Host, misfit } from '../host.ts'
import type { Template } from '../snapshot.ts'
import type { Berth, Crowd, Layout } from './layout.ts'

/** Some templates, and which crowds they suit. Thousands of crowds may share a placement, which is tried only once. */
export class Shelf {
  readonly #layout: Layout
  readonly #blanks: Berth[]
  readonly #admitting = new Map<Placement, Berth[]>()

  constructor(layout: Layout, templates: Template[]) {
    this.#layout = layout
    this.#blanks = templates.map(({ host }) => layout.berthOf(host))
  }

  suits(crowd: Crowd): boolean {
    return this.#candidates(crowd).some((blank) => this.#layout.suits(crowd, blank))
  }

  suiting(crowd: Crowd): Host[] {
    return this.#candidates(crowd)
      .filter((blank) => this.#layout.suits(crowd, blank))
      .map(({ host }) => host)
  }

  suitingAny(crowds: Crowd[]): Host[] {
    const suited = crowds.filter((crowd) => this.suits(crowd))
    return this.#blanks
      .filter((blank) => suited.some((crowd) => this.#layout.suits(crowd, blank)))
      .map(({ host }) => host)
  }

  #candidates({ group: { shape } }: Crowd): Berth[] {
    return remember(this.#admitting, shape.placement, (placement) =>
      this.#blanks.filter(({ host }) => !misfit(placement, host)),
    )
  }
}
