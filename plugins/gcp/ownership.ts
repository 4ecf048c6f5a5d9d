// Half of Google's types take no labels, so whose a resource is stands in its description, as JSON.
import { z } from 'zod'
import { jsonIn } from '../kit/http.ts'
import { type Owner, PluginError, type ResourceKey } from '../sdk/index.ts'
import { type Described, PREFIX } from './api/collection.ts'
import { idIn } from './api/links.ts'

const Kind = z.enum(['network', 'machine', 'volume', 'snapshot', 'load_balancer', 'address'])

const Mark = z.object({
  slipway: Kind,
  manager: z.string(),
  deployment: z.string(),
  /** Networks, firewall rules and snapshots are global, and one deployment may span regions. */
  region: z.string(),
  key: z.string(),
  subject: z.string().optional(),
})

export type Kind = z.infer<typeof Kind>
export type Mark = z.infer<typeof Mark>

export function markOf({ id, owner, subject }: ResourceKey, kind: Kind, region: string): Mark {
  return { slipway: kind, manager: owner.manager, deployment: owner.deployment, region, key: id, subject }
}

export function markIn(resource: Described | undefined): Mark | undefined {
  return Mark.safeParse(jsonIn(resource?.description)).data
}

export function keyIn(resource: Described | undefined): string {
  return markIn(resource)?.key ?? ''
}

/** For billing reports and searches. Anyone may change labels, so they prove nothing. */
export function labelsOf({ slipway, manager, deployment, key }: Mark): Record<string, string> {
  return {
    [`${PREFIX}kind`]: slipway,
    [`${PREFIX}manager`]: manager,
    [`${PREFIX}deployment`]: deployment,
    [`${PREFIX}key`]: key,
  }
}

export function belongsTo(resource: Described, owner: Owner, kind: Kind, region: string): boolean {
  const mark = markIn(resource)
  return (
    mark?.slipway === kind &&
    mark.manager === owner.manager &&
    mark.deployment === owner.deployment &&
    mark.region === region
  )
}

export function bears(resource: Described, mark: Mark): boolean {
  return keyIn(resource) === mark.key && belongsTo(resource, mark, mark.slipway, mark.region)
}

/** Whether a key has been narrowed to some other resource than this one. */
export function excludes({ cloudId }: ResourceKey, id: string): boolean {
  return cloudId !== undefined && idIn(cloudId) !== id
}

/** Nothing new may take the place of a resource that was known by its id. */
export function checkNew({ cloudId }: ResourceKey): void {
  if (cloudId !== undefined) throw new PluginError('invalid', `GCP no longer has ${cloudId}.`)
}
