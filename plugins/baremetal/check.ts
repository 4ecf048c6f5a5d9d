import { Findings } from '../kit/findings.ts'
import { inLanes } from '../kit/together.ts'
import { validate } from '../kit/validate.ts'
import { type Needs, PluginError } from '../sdk/index.ts'
import { checkImage, hostsOfType } from './catalog.ts'
import { knownFacts, learnFacts } from './facts.ts'
import type { Inventory } from './inventory.ts'
import { refuseCloudOnly } from './machines.ts'
import { NetworkSpec } from './networks.ts'
import type { Host } from './settings.ts'

/** Below the ten logins at once at which a jump host's sshd starts to refuse some. */
const HOSTS_AT_ONCE = 8

/** Logs in to every host. Once a cluster stands, one that is down is no reason to refuse a change to the others. */
export async function check(inventory: Inventory, signal: AbortSignal, needs: Needs | undefined): Promise<void> {
  const findings = new Findings()
  const { networks = [], machines = [], isUnderWay = false } = needs ?? {}

  async function isFree(host: Host): Promise<boolean> {
    try {
      return await inventory.on(host, signal, async (remote) => {
        await learnFacts(host, remote, inventory)
        return (await remote('inspect', { HOST: host.name })) === ''
      })
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof PluginError) throw error
      if (isUnderWay && (await knownFacts(host, inventory))) return false
      throw new PluginError('invalid', `The host ${host.name}: ${(error as Error).message}`)
    }
  }

  const free = new Set<Host>()
  await inLanes(HOSTS_AT_ONCE, inventory.hosts, async (host) => {
    if (await findings.attempt(() => isFree(host))) free.add(host)
  })

  for (const spec of networks) await findings.attempt(async () => validate(NetworkSpec, spec, 'network'))
  const suitable = new Set<Host>()
  for (const { types, image, capacityTypes, identity } of machines) {
    await findings.attempt(async () => {
      for (const host of types.flatMap((type) => hostsOfType(type, inventory))) if (free.has(host)) suitable.add(host)
      checkImage(image)
      refuseCloudOnly({ spot: !capacityTypes.includes('on-demand'), ...(identity && { identity }) })
    })
  }
  findings.throwIfAny()

  const wanted = machines.reduce((sum, { least }) => sum + least, 0)
  if (isUnderWay || wanted <= suitable.size) return
  throw new PluginError('capacity', `This needs ${wanted} hosts at first, and ${suitable.size} of its types are free.`)
}
