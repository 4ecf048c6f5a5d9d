import type { V1PodSpec } from '@kubernetes/client-node'
import type { Wire } from '../kube/objects.ts'
import { AUTOSCALER } from '../names.ts'
import { MINUTE, SECOND } from '../runtime/clock.ts'
import { interner } from './interner.ts'
import type { Labels } from './selectors.ts'

/** What a pod's owner has told Cluster Autoscaler and Karpenter. */
export type Wishes = {
  eviction: 'allowed' | 'refused' | undefined
  /** How long after its start it is not to be evicted. */
  protectedMs: number
  /** How long after its creation it is to get no machine. */
  scaleUpDelayMs: number
  /** For a DaemonSet's pod: it is to run until its machine goes. */
  outlastsDrain: boolean
  /** The name of a volume whose data would be lost with the node. */
  localVolume: string | undefined
}

const UNITS: Record<string, number> = { ns: 1e-6, us: 1e-3, ms: 1, s: SECOND, m: MINUTE, h: 60 * MINUTE }
const PART = /(\d+(?:\.\d+)?)(ns|us|ms|s|m|h)/g

const share = interner<Wishes>()

export function wishesOf(annotations: Labels, spec: Wire<V1PodSpec>): Wishes {
  const doNotDisrupt = annotations['karpenter.sh/do-not-disrupt'] ?? 'false'
  const protectedMs = parseDuration(doNotDisrupt)
  // A value that is not understood counts as a refusal, as does `on-completion`.
  const isPinned = doNotDisrupt !== 'false' && protectedMs === undefined
  const safe = isPinned ? 'false' : annotations[`${AUTOSCALER}/safe-to-evict`]
  return share({
    eviction: safe === undefined ? undefined : safe === 'true' ? 'allowed' : 'refused',
    protectedMs: protectedMs ?? 0,
    scaleUpDelayMs: parseDuration(annotations[`${AUTOSCALER}/pod-scale-up-delay`] ?? '') ?? 0,
    outlastsDrain: annotations[`${AUTOSCALER}/enable-ds-eviction`] === 'false',
    localVolume: localVolumeOf(spec, annotations),
  })
}

/** As Go writes one, such as `1h30m`. */
function parseDuration(text: string): number | undefined {
  if (text === '' || text.length > 64 || text.replaceAll(PART, '') !== '') return undefined
  return [...text.matchAll(PART)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0)
}

function localVolumeOf({ volumes = [] }: Wire<V1PodSpec>, annotations: Labels): string | undefined {
  const disposable = (annotations[`${AUTOSCALER}/safe-to-evict-local-volumes`] ?? '')
    .split(',')
    .map((name) => name.trim())
  const local = volumes.filter(({ hostPath, emptyDir }) => hostPath || (emptyDir && emptyDir.medium !== 'Memory'))
  return local.find(({ name }) => !disposable.includes(name))?.name
}
