import type { MachineOrder } from '../../../plugins/sdk/index.ts'
import type { Context } from '../context.ts'
import { inParallel } from '../runtime/parallel.ts'
import { describeKind, type Template } from './snapshot.ts'

/** A machine to buy. */
export type Purchase = {
  template: Template
  /** The end of a sentence, such as "for 3 pods". */
  reason: string
  /** How many pods of each group it is for. */
  seats?: Record<string, number>
  /** The names of nodes. */
  replaces?: string[]
}

const MOST_AT_ONCE = 16
/** No vowels, so that no name spells a word. */
const NAME_CHARACTERS = 'bcdfghjklmnpqrstvwxz2456789'
/** With a hyphen and five characters, this makes the longest DNS label. */
const LONGEST_PREFIX = 57

/** The one way to buy machines. */
export class Buyer {
  readonly #context: Context
  /** With their templates' ids. A request that got no answer may yet be stored, so the next goes under its name. */
  readonly #unanswered = new Map<string, string>()
  readonly #inFlight = new Set<string>()
  #turn: Promise<unknown> = Promise.resolve()

  constructor(context: Context) {
    this.#context = context
    context.ledger.rows.subscribe(({ name }) => this.#unanswered.delete(name))
  }

  /** Whoever decides what to buy does so in turn, or two could each spend the last of a pool's `max`. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#turn.then(work)
    this.#turn = done.catch(() => {})
    return done
  }

  /** Returns the name of each machine. A purchase is passed over when its template has failed meanwhile. */
  async buy<P extends Purchase>(
    purchases: P[],
    isOut: (template: Template) => boolean = () => false,
  ): Promise<Map<P, string>> {
    const names = new Map<P, string>()
    await inParallel(purchases, MOST_AT_ONCE, async (purchase) => {
      if (!isOut(purchase.template)) names.set(purchase, await this.#order(purchase))
    })
    return names
  }

  async #order({ template, reason, seats = {}, replaces = [] }: Purchase): Promise<string> {
    const { ledger, report, signal } = this.#context
    const { type, zone, spot, pricePerHour } = template.offering
    const purpose = { seats, replaces: replaces.flatMap((name) => ledger.named('machine', name)?.key ?? []) }
    const spec: MachineOrder = { type, zone, ...(spot && { spot }), pricePerHour, purpose }
    const name = this.#nameFor(template)
    const parent = ledger.named('pool', template.pool)?.key ?? null
    this.#unanswered.set(name, template.id)
    this.#inFlight.add(name)
    await ledger.request({ kind: 'machine', name, parent, spec }, signal).finally(() => this.#inFlight.delete(name))
    this.#unanswered.delete(name)
    report.decide('add', name, `a ${describeKind(spec)}, ${reason}`)
    return name
  }

  /** A name that is in use would not ask for a machine, but change one. */
  #nameFor({ id, pool }: Template): string {
    const { cluster, ledger, random } = this.#context
    for (const [name, template] of this.#unanswered) if (template === id && !this.#inFlight.has(name)) return name
    for (;;) {
      const suffix = Array.from({ length: 5 }, () => NAME_CHARACTERS[Math.floor(random() * NAME_CHARACTERS.length)])
      const name = `${pool.slice(0, LONGEST_PREFIX)}-${suffix.join('')}`
      if (!ledger.named('machine', name) && !cluster.nodes.get(name) && !this.#unanswered.has(name)) return name
    }
  }
}
