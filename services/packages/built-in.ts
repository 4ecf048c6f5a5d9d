import { join } from 'node:path'
import { BASE_TYPES, type Source } from '../dsl/index.ts'
import { readText } from './files.ts'
import { SHIPPED } from './shipped.ts'

const FILES = new Map([
  [BASE_TYPES, 'cloudify/types.yaml'],
  ...['slipway/types.yaml', 'slipway/kubernetes.yaml', 'slipway/ansible.yaml'].map((name) => [name, name] as const),
])

/** Where Cloudify published the base types of each of its versions. */
const BASE_TYPES_URLS = [
  /^https?:\/\/(?:www\.)?(?:getcloudify\.org|cloudify\.co)\/spec\/cloudify\/[^/]+\/types(?:_1_\d)?\.yaml$/i,
  /^https?:\/\/raw\.githubusercontent\.com\/cloudify-cosmo\/cloudify-manager\/.+\/types\/types(?:_1_\d)?\.yaml$/i,
]

export const BUILT_IN_IMPORTS = [...FILES.keys()]

async function shipped(name: string, file: string): Promise<Source> {
  return { name: `built-in:${name}`, text: await readText(join(SHIPPED, 'types', file)), builtIn: true }
}

export async function builtIn(reference: string): Promise<Source | undefined> {
  const name = BASE_TYPES_URLS.some((url) => url.test(reference)) ? BASE_TYPES : reference
  const file = FILES.get(name)
  return file ? shipped(name, file) : undefined
}

/** As `plugin:` names one, or as Cloudify published its YAML. */
const PLUGIN =
  /^plugin:\s*cloudify-([\w-]+)-plugin\b|^https?:\/\/[^/]*(?:cloudify|githubusercontent)[^/]*\/(?:[^?]*\/)?(?:cloudify-)?(\w+)-plugin\//i

const NEEDS_NO_WAGON = ['script', 'fabric', 'diamond', 'utilities']

/** For a plugin's definition that cannot be had. The Cloudify Kubernetes Provider's package gets one for each. */
export async function standIn(reference: string, isPredecessor: boolean): Promise<Source | undefined> {
  const name = PLUGIN.exec(reference)?.slice(1).find(Boolean)?.toLowerCase()
  if (!name) return undefined
  const file = NEEDS_NO_WAGON.includes(name) ? 'plugins' : isPredecessor && 'predecessor'
  return file ? shipped(`cloudify/${file}.yaml`, `cloudify/${file}.yaml`) : undefined
}
