import { type Lookup, remembered } from '../../kit/remembered.ts'
import { type Architecture, PluginError } from '../../sdk/index.ts'
import type { Clients } from '../arm/clients.ts'
import { ifGone } from '../arm/errors.ts'
import type { Size } from './sizes.ts'

type Reference = { publisher: string; offer: string; sku: string; version: string }

type Image = { urn: string; reference: Reference; architecture: Architecture; generation: string }

const ALIASES = new Map([
  ['debian-12', 'Debian:debian-12:12-gen2:latest'],
  ['debian-12-arm64', 'Debian:debian-12:12-arm64:latest'],
])

const URN = /^([\w.-]+):([\w.-]+):([\w.-]+):(latest|\d+\.\d+\.\d+)$/

/** The Marketplace's images, by their URNs. */
export class Images {
  readonly #calls: Clients['compute']['virtualMachineImages']
  readonly #location: string
  /** Takes the URN of one version. */
  readonly get: Lookup<Image>

  constructor({ compute }: Clients, location: string) {
    this.#calls = compute.virtualMachineImages
    this.#location = location
    this.get = remembered((urn, signal) => this.#describe(urn, signal))
  }

  async resolve(name: string, abortSignal: AbortSignal): Promise<Image> {
    const { publisher, offer, sku, version } = referenceOf(ALIASES.get(name) ?? name)
    if (version !== 'latest') return this.get(name, abortSignal)
    const versions = await this.#calls.list(this.#location, publisher, offer, sku, { abortSignal }).catch(ifGone)
    const newest = versions
      ?.map(({ name }) => name)
      .sort(new Intl.Collator('en', { numeric: true }).compare)
      .at(-1)
    if (!newest) throw this.#missing(name)
    return this.get([publisher, offer, sku, newest].join(':'), abortSignal)
  }

  async #describe(urn: string, abortSignal: AbortSignal): Promise<Image> {
    const reference = referenceOf(urn)
    const { publisher, offer, sku, version } = reference
    const image = await this.#calls.get(this.#location, publisher, offer, sku, version, { abortSignal }).catch(ifGone)
    if (!image) throw this.#missing(urn)
    if (image.plan) {
      throw new PluginError('invalid', `The image ${urn} is sold under a Marketplace plan. Choose one that has none.`)
    }
    const architecture = image.architecture === 'Arm64' ? 'arm64' : 'amd64'
    return { urn, reference, architecture, generation: image.hyperVGeneration ?? 'V1' }
  }

  #missing(name: string): PluginError {
    return new PluginError(
      'invalid',
      `${this.#location} has no image "${name}". \`az vm image list --all\` lists them.`,
    )
  }
}

export function checkBoots(image: Image, { type, generations }: Size): void {
  const misfit =
    (image.architecture !== type.architecture &&
      `is for ${image.architecture}, and ${type.name} is ${type.architecture}`) ||
    (!generations.includes(image.generation) && `is of generation ${image.generation}, which ${type.name} cannot boot`)
  if (misfit) throw new PluginError('invalid', `The image ${image.urn} ${misfit}. Choose another image or size.`)
}

function referenceOf(urn: string): Reference {
  const [, publisher, offer, sku, version] = URN.exec(urn) ?? []
  if (publisher && offer && sku && version) return { publisher, offer, sku, version }
  const forms = [...ALIASES.keys(), 'PUBLISHER:OFFER:SKU:VERSION'].join(', ')
  throw new PluginError('invalid', `There is no image "${urn}". Give one of: ${forms}.`)
}
