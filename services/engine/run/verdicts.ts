import type { Json, JsonObject } from '../../../plugins/sdk/index.ts'
import type { Step } from '../workflows/graph.ts'

type Verdict = { ok: boolean; timestamp: string; task: string; result: Json }

/** An instance's system properties with a check's verdict, where Cloudify's clients look for it. */
export function recordVerdict(properties: JsonObject, { verdict: kind, link }: Step, verdict: Verdict): JsonObject {
  if (kind === 'status') return { ...properties, previous_status: properties.status ?? null, status: verdict }
  if (!link) return { ...properties, configuration_drift: verdict }
  const name = `${link.side}_relationships_configuration_drift`
  return { ...properties, [name]: { ...Object(properties[name]), [link.targetId]: verdict } }
}

/** Drift is a result that Python would call true: an empty list or mapping is none. */
export function showsDrift(result: Json): boolean {
  return typeof result === 'object' && result !== null ? Object.keys(result).length > 0 : Boolean(result)
}
