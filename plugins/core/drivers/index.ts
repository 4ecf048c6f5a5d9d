import type { ResourceDrivers } from '../../sdk/index.ts'
import { cluster } from './cluster.ts'
import { attachment, loadBalancer, network, route, volume } from './infrastructure.ts'
import { machine } from './machine.ts'
import { pool } from './pool.ts'

export const drivers: ResourceDrivers = {
  network,
  cluster,
  pool,
  machine,
  route,
  volume,
  attachment,
  load_balancer: loadBalancer,
}
