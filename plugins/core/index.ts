import { meetNode } from '../kit/bootstrap/index.ts'
import type { Plugin } from '../sdk/index.ts'
import { needsOf } from './demands.ts'
import { vacate } from './drivers/attached/vacate.ts'
import { drivers } from './drivers/index.ts'
import { admitProvider } from './drivers/manifests.ts'
import { askRetention } from './drivers/retention.ts'
import { attachedCluster } from './operations/attached-cluster.ts'
import { cluster } from './operations/cluster.ts'
import { kubeconfig } from './operations/kubeconfig.ts'
import { loadBalancer } from './operations/load-balancer.ts'
import { machine } from './operations/machine.ts'
import { network } from './operations/network.ts'
import { pool } from './operations/pool.ts'
import { revive } from './operations/recovery.ts'
import { resource } from './operations/resource.ts'
import { value } from './operations/value.ts'
import { volume } from './operations/volume.ts'
import { pinsOf } from './pins.ts'
import { requirements } from './requirements.ts'

const groups = {
  value,
  resource,
  network,
  machine: { ...machine, revive },
  volume,
  load_balancer: loadBalancer,
  cluster,
  attached_cluster: attachedCluster,
  kubeconfig,
  pool,
}

/** The portable node types of `slipway/types.yaml`, written against the IaaS contract alone. */
export const plugin: Plugin = {
  operations: Object.fromEntries(
    Object.entries(groups).flatMap(([group, operations]) =>
      Object.entries(operations).map(([name, operation]) => [`${group}.${name}`, operation]),
    ),
  ),
  drivers,
  admitProvider,
  askRetention,
  vacate,
  needsOf,
  pinsOf,
  meetNode,
  requirements,
}
