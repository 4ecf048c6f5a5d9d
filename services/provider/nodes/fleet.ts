import type { Resource } from '../../../plugins/sdk/index.ts'
import type { LedgerMirror } from '../ledger/mirror.ts'
import type { Node } from '../model/node.ts'
import type { Labels } from '../model/selectors.ts'
import { POOL_LABEL, ZONE_LABEL } from '../names.ts'
import { MINUTE } from '../runtime/clock.ts'

export type Pool = Resource<'pool'>
export type Machine = Resource<'machine'>

/** A machine that the provider may release: the control plane's, for one, is in no pool. */
export type PoolMachine = { machine: Machine; pool: Pool }

/** How long a machine has from its purchase to being an initialised Node. */
export const JOIN_TIMEOUT_MS = 15 * MINUTE

/** A pool that is being removed may have no machines, and stays in the ledger until it has none. */
export function boundsOf({ phase, spec }: Pool): { min: number; max: number } {
  return phase === 'deleting' ? { min: 0, max: 0 } : spec
}

export function poolMachineNamed(ledger: LedgerMirror, name: string): PoolMachine | undefined {
  const machine = ledger.named('machine', name)
  const pool = machine && ledger.get('pool', machine.parent)
  return machine && pool && { machine, pool }
}

/** A name is no proof: a Node that has a provider ID must have the machine's. */
export function poolMachineOf(ledger: LedgerMirror, node: Node): PoolMachine | undefined {
  const found = poolMachineNamed(ledger, node.name)
  const reported = found?.machine.state?.providerId
  return node.providerId && reported && node.providerId !== reported ? undefined : found
}

/** The labels that initialisation gives to a pool's Node. */
export function labelsFor(pool: Pool, { type, zone, region }: { type: string; zone: string; region: string }): Labels {
  const known = Object.entries({
    'node.kubernetes.io/instance-type': type,
    'beta.kubernetes.io/instance-type': type,
    [ZONE_LABEL]: zone,
    'failure-domain.beta.kubernetes.io/zone': zone,
    'topology.kubernetes.io/region': region,
    'failure-domain.beta.kubernetes.io/region': region,
    [POOL_LABEL]: pool.name,
  })
  return { ...pool.spec.labels, ...Object.fromEntries(known.filter(([, value]) => value !== '')) }
}
