import type { ClusterLedger } from './cluster-ledger.ts'
import type { Connection } from './connection.ts'
import { slipway } from './paths.ts'

/** A deployment's ledger, over the manager's API. `release` is the provider's own. */
export function remoteLedger(connection: Connection, deploymentId: string, release?: string): ClusterLedger {
  const resource = (key: string): string => slipway`/deployments/${deploymentId}/resources/${key}`
  return {
    watch: (signal) => connection.lines(slipway`/deployments/${deploymentId}/ledger`, { query: { release }, signal }),
    request: (body, signal) =>
      connection.call('POST', slipway`/deployments/${deploymentId}/${'adopt' in body ? 'adoptions' : 'resources'}`, {
        body,
        signal,
      }),
    release: (key, signal) => connection.call('DELETE', resource(key), { signal }),
    check: (key, signal) => connection.call('POST', `${resource(key)}/check`, { signal }),
  }
}
