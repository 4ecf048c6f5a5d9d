import type { Json, JsonObject } from '../../../sdk/index.ts'
import { isMapping } from '../../json.ts'

/** These are part of `local`'s machine image, which is locked itself. */
const IN_MACHINE_IMAGE = 'slipway.local/'
const CONTAINER_LISTS = ['containers', 'initContainers']

/** Wherever they are in an object, so that a custom kind's pod template counts too. */
function podSpecsIn(value: unknown): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(podSpecsIn)
  if (!isMapping(value)) return []
  return Array.isArray(value.containers) ? [value] : Object.values(value).flatMap(podSpecsIn)
}

const mappingsIn = (list: Json | undefined): JsonObject[] => (Array.isArray(list) ? list.filter(isMapping) : [])

/** The containers whose image is pulled by a tag. */
function floatingIn(object: unknown): (JsonObject & { image: string })[] {
  return podSpecsIn(object)
    .flatMap((spec) => CONTAINER_LISTS.flatMap((list) => mappingsIn(spec[list])))
    .filter((container): container is JsonObject & { image: string } => typeof container.image === 'string')
    .filter(({ image }) => !image.includes('@') && !image.startsWith(IN_MACHINE_IMAGE))
    .filter(({ imagePullPolicy }) => imagePullPolicy !== 'Never')
}

export const tagsIn = (object: unknown): string[] => [...new Set(floatingIn(object).map(({ image }) => image))]

export function pullSecretsIn(object: unknown): string[] {
  const names = podSpecsIn(object).flatMap((spec) => mappingsIn(spec.imagePullSecrets).map(({ name }) => name))
  return [...new Set(names.filter((name) => typeof name === 'string'))]
}

/** By tag. Null for one that could not be resolved, and floats. */
export type Digests = Record<string, string | null>

/** The tag stays in the name for people to read. A runtime goes by the digest alone. */
export function withDigests<Value>(object: Value, digests: Digests): Value {
  const pinned = structuredClone(object)
  for (const container of floatingIn(pinned)) {
    if (digests[container.image]) container.image += `@${digests[container.image]}`
  }
  return pinned
}
