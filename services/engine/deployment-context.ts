import type { DeploymentContext, Json } from '../../plugins/sdk/index.ts'
import { blobs, keptValues, lockEntries, type Transact } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { etcdSnapshotsOf } from './etcd-snapshots.ts'
import type { Secrecy } from './secrecy.ts'

type Work = { deployment: string; write: Transact; secrecy: Secrecy; signal: AbortSignal }

/** A deployment's lock, kept values, blobs and snapshots, written under the lease of the work that uses them. */
export function deploymentContext(engine: Engine, { deployment, write, secrecy, signal }: Work): DeploymentContext {
  const { store, clock } = engine
  return {
    signal,
    lock: {
      async pin<Value extends Json>(name: string, resolve: () => Promise<Value>) {
        const locked = await lockEntries.find(store.sql, deployment, name)
        if (locked !== undefined) return locked as Value
        const resolved = await resolve()
        return (await write((tx) => lockEntries.pin(tx, deployment, name, resolved))) as Value
      },
      get: async <Value extends Json>(name: string) =>
        (await lockEntries.find(store.sql, deployment, name)) as Value | undefined,
      record: (name, value) => write((tx) => lockEntries.move(tx, deployment, { [name]: value })),
    },
    kept: {
      async get<Value extends Json>(name: string) {
        const kept = await keptValues.find(store.sql, deployment, name)
        return kept && { value: secrecy.open({ $sealed: kept.sealed }, store.vault) as Value, version: kept.version }
      },
      compareAndSet(name, version, value) {
        secrecy.learn(value)
        const next = { scope: deployment, name, sealed: store.vault.seal(value), version: version + 1 }
        return write((tx) => keptValues.compareAndSet(tx, next))
      },
      delete: (name) => write((tx) => keptValues.remove(tx, deployment, name)),
    },
    blobs: {
      put: (content) => blobs.putBytes(store, Buffer.from(content), { holder: deployment, createdAt: clock.now() }),
      read: (digest) => blobs.read(store.sql, digest),
    },
    etcdSnapshots: etcdSnapshotsOf(engine, deployment, write),
  }
}
