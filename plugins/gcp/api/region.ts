import type { compute_v1 } from '@googleapis/compute'
import { type Ask, rememberedOne } from '../../kit/remembered.ts'
import { PluginError } from '../../sdk/index.ts'
import type { Client } from './client.ts'
import { nameIn } from './links.ts'

/** The region of the cloud's settings. */
export class Region {
  readonly name: string
  readonly zones: Ask<string[]>
  readonly #client: Client

  constructor(client: Client) {
    this.name = client.settings.region
    this.#client = client
    this.zones = rememberedOne(async (signal) => {
      const { zones } = await this.read(signal)
      // Zones with longer names hold only accelerators, for those who have asked for them.
      return (zones ?? [])
        .map(nameIn)
        .filter((zone) => /-[a-z]$/.test(zone))
        .sort()
    })
  }

  read(signal: AbortSignal): Promise<compute_v1.Schema$Region> {
    const { project, region } = this.#client.settings
    return this.#client.call(
      `read the region ${region} of the project ${project}`,
      (options) => this.#client.compute.regions.get({ project, region }, options),
      signal,
    )
  }

  async checkZone(zone: string, signal: AbortSignal): Promise<void> {
    const zones = await this.zones(signal)
    if (!zones.includes(zone))
      throw new PluginError('invalid', `${this.name} has no zone ${zone}. It has ${zones.join(', ')}.`)
  }
}
