import type { Context } from '../context.ts'
import { isWanted } from '../ledger/orders.ts'
import type { Node } from '../model/node.ts'
import type { Shape } from '../model/shape.ts'
import type { Pod } from '../model/workloads.ts'
import { groupBy } from '../runtime/collections.ts'
import { Catalogue } from './catalogue.ts'
import { Grouper, kinOf, labelsToldBy } from './groups.ts'
import type { Host } from './host.ts'
import { Outages } from './outages.ts'
import { Refusals } from './refusals.ts'
import type { Place, Snapshot } from './snapshot.ts'
import { spareOf } from './spare.ts'
import { type Fleet, surveyNodes } from './survey-nodes.ts'
import { Nominations, surveyPods } from './survey-pods.ts'
import { surveyCost, surveyPools } from './survey-pools.ts'

type Sources = Pick<Context, 'cluster' | 'ledger' | 'clock'>

/** Takes the snapshots that the planners work on, and keeps what is learnt between them. */
export class Surveyor {
  readonly catalogue: Catalogue
  readonly outages: Outages
  readonly refusals = new Refusals()
  readonly #sources: Sources
  readonly #nominations = new Nominations()

  constructor(sources: Sources) {
    this.#sources = sources
    this.catalogue = new Catalogue(sources)
    this.outages = new Outages(sources)
  }

  survey(): Snapshot {
    const { cluster, ledger, clock } = this.#sources
    this.outages.review()
    const { unbound, stuck } = surveyPods(this.#sources)
    const nominees = this.#nominations.among(unbound, this.#sources)
    const byNode = groupBy(nominees, ({ nominatedTo = '' }) => nominatedTo)
    const fleet = surveyNodes({ ...this.#sources, catalogue: this.catalogue, nominees: byNode })
    const tellingLabels = labelsToldBy(shapesAmong(unbound, fleet))
    const grouper = new Grouper(tellingLabels)
    const homeless = podsLeaving(fleet, (node) => !isScaleDown(node))
    const pools = ledger.all('pool').filter(isWanted)
    const templates = [...this.catalogue.templates().values()]
    const snapshot: Snapshot = {
      pools: surveyPools(pools, fleet.coming, { cluster, ledger, outages: this.outages }),
      templates,
      outages: this.outages.among(templates),
      cost: surveyCost(ledger),
      serving: fleet.serving.map((place) => withSeatsLeft(place, grouper)),
      coming: fleet.coming.map((place) => withSeatsLeft(place, grouper)),
      bystanders: fleet.bystanders,
      namespaces: new Map(cluster.namespaces.all().map(({ name, labels }) => [name, labels])),
      tellingLabels,
      pending: grouper.group([...unbound.filter((pod) => !nominees.has(pod)), ...homeless]),
      displaced: grouper.group(podsLeaving(fleet, isScaleDown)),
      spare: pools.flatMap((pool) => spareOf(pool, templates, fleet.serving) ?? []),
      stuck,
    }
    const waiting = new Set(unbound.map(kinOf))
    return { ...snapshot, pending: this.refusals.review(snapshot, waiting, clock.now()) }
  }
}

/** A Node that someone else has tainted has been found a place for its pods too. */
function isScaleDown({ deletedAt, removal = 'unneeded' }: Node): boolean {
  return !deletedAt && removal === 'unneeded'
}

/** The pods of some of the leaving nodes that will be made again elsewhere. */
function podsLeaving({ leaving }: Fleet, counts: (node: Node) => boolean): Pod[] {
  return leaving.flatMap(({ node, workload }) => (counts(node) ? workload.filter(({ controller }) => controller) : []))
}

function shapesAmong(unbound: Pod[], { serving, coming, bystanders, leaving }: Fleet): Set<Shape> {
  const hosts: Pick<Host, 'residents'>[] = [
    ...[...serving, ...coming].map(({ host }) => host),
    ...bystanders,
    ...leaving.map(({ workload }) => ({ residents: workload })),
    { residents: unbound },
  ]
  const shapes = new Set<Shape>()
  for (const { residents } of hosts) for (const { shape } of residents) shapes.add(shape)
  return shapes
}

function withSeatsLeft<P extends Place>(place: P, grouper: Grouper): P {
  if (Object.keys(place.seats).length === 0) return place
  const present = groupBy(place.host.residents, (resident) => grouper.idOf(resident))
  const left = Object.entries(place.seats).map(([id, count]) => [
    id,
    Math.max(0, count - (present.get(id)?.length ?? 0)),
  ])
  return { ...place, seats: Object.fromEntries(left) }
}
