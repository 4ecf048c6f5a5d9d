import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { type HaproxyConfig, haproxyConfig } from '../kit/haproxy.ts'
import type { Iaas, LoadBalancerSpec } from '../sdk/index.ts'
import type { Call } from './host/call.ts'
import { Daemon } from './host/daemon.ts'
import { writeDurably } from './host/files.ts'
import { sendSignal } from './host/process.ts'
import { makeRuntimeFolder, runtimePath } from './host/runtime.ts'
import { lease, wakeNetwork } from './networks/membership.ts'
import { BRIDGE, Router } from './networks/router.ts'
import { checkUnchanged, resources } from './resources.ts'
import type { BalancerRecord, Site } from './site.ts'

/** HAProxy ignores a request to reload while it is busy with the last one. */
const ASK_AGAIN_AFTER_MS = 1000

export function loadBalancers(site: Site): Iaas['loadBalancers'] {
  return resources(site.balancers, {
    admit: (heading, spec: LoadBalancerSpec, call) =>
      lease(site, spec.network, call, (address) => {
        const balancer = { ...heading, network: spec.network, address }
        // A spec that is refused must leave nothing behind.
        configOf(balancer, spec)
        return site.balancers.write(balancer)
      }),

    async converge(balancer, spec, call) {
      checkUnchanged('load balancer', balancer, spec, ['network'])
      const config = configOf(balancer, spec)
      await makeRuntimeFolder(balancer.id)
      await writeDurably(runtimePath(balancer.id, 'haproxy.cfg'), config.text)
      await wakeNetwork(site, balancer.network, call)
      const router = new Router(balancer.network)
      await router.ip(call, [`address replace ${balancer.address}/32 dev ${BRIDGE}`])
      await serve(balancer, config, call)
      return balancer
    },

    async describe({ network, address }, call) {
      await new Router(network).checkReachable(call)
      return { address }
    },

    async dismantle({ id, network, address }, call) {
      await haproxyOf(id).stop(call)
      const router = new Router(network)
      if (await router.exists()) await router.ip(call, [`address flush to ${address}/32`])
    },
  })
}

function configOf({ id, address }: BalancerRecord, spec: LoadBalancerSpec): HaproxyConfig {
  return haproxyConfig(spec, { address, controlSocket: runtimePath(id, 'control') })
}

function haproxyOf(id: string): Daemon {
  return new Daemon(id, `The load balancer ${id}`)
}

/** Starts HAProxy or has it reload, until it says that it serves this revision. Old workers finish their connections. */
async function serve({ id, network }: BalancerRecord, { revision }: HaproxyConfig, call: Call): Promise<void> {
  const haproxy = haproxyOf(id)
  if (!(await haproxy.running())) {
    const command = new Router(network).command('haproxy', '-W', '-db', '-f', runtimePath(id, 'haproxy.cfg'))
    await haproxy.start(call, async () => ({ command }))
  }
  let askedAt = -Infinity
  await haproxy.awaitReady(call, async () => {
    const live = await liveRevision(id)
    const master = await haproxy.running()
    if (master && live && live !== revision && performance.now() - askedAt > ASK_AGAIN_AFTER_MS) {
      sendSignal(master.pid, 'SIGUSR2')
      askedAt = performance.now()
    }
    return live === revision
  })
}

/** Undefined while HAProxy does not answer. */
async function liveRevision(id: string): Promise<string | undefined> {
  const socket = connect({ path: runtimePath(id, 'control'), signal: AbortSignal.timeout(2000) })
  socket.write('show info\n')
  const info = await text(socket).catch(() => '')
  return /^description: (\w+)$/m.exec(info)?.[1]
}
