import type { Plugin } from '../sdk/index.ts'
import { catalog } from './catalog.ts'
import { loadBalancers } from './load-balancers.ts'
import { machines } from './machines/index.ts'
import { networks } from './networks/index.ts'
import { checkHost, requirements } from './requirements.ts'
import { openSite } from './site.ts'
import { volumes } from './volumes/index.ts'

/** A cloud on this computer: namespaces for machines, bridges for networks, loop devices for volumes, and HAProxy. */
export const plugin: Plugin = {
  openIaas(settings, host) {
    const site = openSite(settings, host)
    return {
      visibilityDelayMs: 0,
      hostBound: true,
      check: (signal) => checkHost(host, signal),
      catalog: catalog(site),
      networks: networks(site),
      machines: machines(site),
      volumes: volumes(site),
      loadBalancers: loadBalancers(site),
    }
  },
  requirements,
}
