import type { Call } from '../host/call.ts'
import { Daemon } from '../host/daemon.ts'
import { Router } from './router.ts'

// slirp4netns relays the router's traffic through ordinary sockets of the host. The host therefore forwards no packet:
// its forwarding switch and firewall stay as they are, and a FORWARD policy of DROP is no obstacle.

const RELAY_RANGE = '169.254.77.0/24'
const RELAY_LINK = 'outside'

/** The relay passes queries on to the host's resolver, even one on the host's loopback. */
export const NAMESERVER = '169.254.77.3'

const MASQUERADE = `
add table ip nat
add chain ip nat postrouting { type nat hook postrouting priority 100; }
flush chain ip nat postrouting
add rule ip nat postrouting oifname "${RELAY_LINK}" masquerade
`

export function relayOf(network: string): Daemon {
  return new Daemon(network, `The NAT of the network ${network}`)
}

export async function ensureNat(network: string, call: Call): Promise<void> {
  const [router, relay] = [new Router(network), relayOf(network)]
  if (!(await relay.running())) {
    await router.run(call, ['nft', '--file', '-'], MASQUERADE)
    // If the host is a cloud's machine, its metadata service, which hands out credentials, is in this range.
    await router.ip(call, ['route replace unreachable 169.254.0.0/16'])
    const options = ['--configure', `--cidr=${RELAY_RANGE}`, '--disable-host-loopback', '--netns-type=path']
    await relay.start(call, async () => ({ command: ['slirp4netns', ...options, router.namespace, RELAY_LINK] }))
  }
  await relay.awaitReady(call, async () => (await router.run(call, ['ip', 'route', 'show', 'default'])) !== '')
}
