import type { Context, Controller } from '../context.ts'
import { wantsMachine } from '../model/workloads.ts'
import { SECOND } from '../runtime/clock.ts'
import { type Outcome, SETTLED, type WorkQueue, wait } from '../runtime/work-queue.ts'
import { Outages } from './outages.ts'
import { type Purchase, planScaleUp } from './plan-scale-up.ts'
import type { Refusals } from './refusals.ts'
import type { Snapshot } from './snapshot.ts'
import { survey } from './survey.ts'

const KEY = 'cluster'
/** A lone pod waits only this long for company. A burst is planned a slice at a time, since small slices pack badly. */
const QUIET_MS = 100
const LONGEST_BATCH_MS = SECOND
/** While anything waits, the passing of time alone can end an outage or a trial. */
const REVIEW_MS = 5 * SECOND
/** No vowels, so that no name spells a word. */
const NAME_CHARACTERS = 'bcdfghjklmnpqrstvwxz2456789'
/** With a hyphen and five characters, this makes the longest DNS label. */
const LONGEST_PREFIX = 57

/** Buys machines for unschedulable pods, and to keep each pool at its `min`. */
export class ScaleUpController implements Controller {
  readonly name = 'scale-up'
  readonly #context: Context
  readonly #refusals: Refusals
  readonly #outages: Outages
  /** By template. A request that got no answer may yet be stored, so the next one goes under the same name. */
  readonly #unanswered = new Map<string, string>()
  #batch: { first: number; last: number } | undefined

  constructor(context: Context, refusals: Refusals) {
    this.#context = context
    this.#refusals = refusals
    this.#outages = new Outages(context.ledger, context.clock)
  }

  watch(queue: WorkQueue): void {
    const { cluster, ledger, clock } = this.#context
    cluster.pods.subscribe((_, { before, after }) => {
      if (!after || !wantsMachine(after) || before?.unschedulable) return
      this.#batch = { first: this.#batch?.first ?? clock.now(), last: clock.now() }
      queue.addAfter(KEY, QUIET_MS)
    })
    cluster.nodes.subscribe((node, { before, after }) => {
      if (!after || before?.ready !== node.ready || node.deletedAt) queue.addAfter(KEY, QUIET_MS)
    })
    ledger.rows.subscribe(({ kind, name }) => {
      for (const [template, asked] of this.#unanswered) if (asked === name) this.#unanswered.delete(template)
      if (kind === 'pool' || kind === 'machine') queue.add(KEY)
    })
  }

  async reconcile(): Promise<Outcome> {
    const { events, clock } = this.#context
    const now = clock.now()
    const batchEnds = this.#batch && Math.min(this.#batch.last + QUIET_MS, this.#batch.first + LONGEST_BATCH_MS)
    if (batchEnds && batchEnds > now) return wait(batchEnds - now)
    this.#batch = undefined

    const snapshot = survey(this.#context)
    this.#refusals.observe(snapshot, now)
    const { purchases, unhelped } = planScaleUp(snapshot, {
      isRefused: this.#refusals.isRefused,
      outageOf: ({ id }) => this.#outages.reasonFor(id),
    })
    for (const { pod, reason } of unhelped)
      events.warning(pod, 'NotTriggerScaleUp', `No new machine can help: ${reason}`)
    for (const purchase of purchases) await this.#buy(purchase, snapshot)

    const isShort = snapshot.pools.some(({ staying, min }) => staying < min)
    return isShort || snapshot.pending.length + snapshot.stuck.length > 0 ? wait(REVIEW_MS) : SETTLED
  }

  async #buy({ template, pods }: Purchase, { pools }: Snapshot): Promise<void> {
    const { events, ledger, log, signal } = this.#context
    if (this.#outages.reasonFor(template.id)) return
    const { type, zone } = template.offering
    const parent = pools.find(({ name }) => name === template.pool)?.key ?? null
    const name = this.#unanswered.get(template.id) ?? this.#unusedName(template.pool)
    this.#unanswered.set(template.id, name)
    await ledger.request({ kind: 'machine', name, parent, spec: { type, zone } }, signal)
    this.#unanswered.delete(template.id)
    log.info({ machine: name, type, zone, pods: pods.length }, 'Asked for a machine')
    for (const pod of pods) events.normal(pod, 'TriggeredScaleUp', `Adding ${name}, a ${type} in ${zone}`)
  }

  /** A name that is in use would not ask for a machine, but change one. */
  #unusedName(pool: string): string {
    const { cluster, ledger, random } = this.#context
    for (;;) {
      const suffix = Array.from({ length: 5 }, () => NAME_CHARACTERS[Math.floor(random() * NAME_CHARACTERS.length)])
      const name = `${pool.slice(0, LONGEST_PREFIX)}-${suffix.join('')}`
      if (!ledger.named('machine', name) && !cluster.nodes.get(name)) return name
    }
  }
}
