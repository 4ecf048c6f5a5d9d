import type { Spec } from '../spec.ts'
import { table } from '../terminal/output.ts'

export const command: Spec<object> = {
  usage: '',
  examples: ['status', 'status --json'],
  async run(_given, session) {
    const client = await session.client()
    const [health, { slipway_version: version }] = [await client.status(), await client.version()]
    const { url } = client.connection
    const services = Object.entries(health.services).map(([service, { status, extra_info }]) => ({
      service,
      status,
      fault: extra_info.fault,
    }))
    session.out.result(
      { ...health, url, version },
      `Slipway ${version} at ${url}: ${health.status}\n\n${table(services, ['service', 'status', 'fault'])}`,
    )
    return health.status === 'OK' ? 0 : 1
  },
}
