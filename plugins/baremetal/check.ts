import { Findings } from '../kit/findings.ts'
import { requireBalancerHost } from '../kit/needs.ts'
import { inLanes } from '../kit/together.ts'
import { validate } from '../kit/validate.ts'
import { type Demand, type Needs, PluginError } from '../sdk/index.ts'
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
  await findings.attempt(async () => requireBalancerHost(inventory.settings.load_balancers, needs))
  for (const { types, image, capacityTypes, identity } of machines) {
    await findings.attempt(async () => {
      for (const type of types) hostsOfType(type, inventory)
      checkImage(image)
      refuseCloudOnly({ spot: !capacityTypes.includes('on-demand'), ...(identity && { identity }) })
    })
  }
  findings.throwIfAny()
  if (!isUnderWay) checkRoom(machines, [...free])
}

/** The types of all demands together, and those of each, must have hosts for the demands that can have no other. */
function checkRoom(machines: Demand[], free: Host[]): void {
  const choices = machines.map(({ types }) => types)
  for (const choice of [choices.flat(), ...choices]) {
    const confined = machines.filter(({ types }) => types.every((type) => choice.includes(type)))
    const wanted = confined.reduce((sum, { least }) => sum + least, 0)
    const room = free.filter(({ type }) => choice.includes(type)).length
    if (wanted <= room) continue
    const which = `Those are: ${[...new Set(choice)].join(', ')}.`
    throw new PluginError(
      'capacity',
      `This needs ${wanted} hosts at first, and ${room} of its types are free. ${which}`,
    )
  }
}
