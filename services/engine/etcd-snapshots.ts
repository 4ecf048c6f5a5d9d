import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto'
import { open, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { EtcdSnapshot, EtcdSnapshots } from '../../plugins/sdk/index.ts'
import { blobs, etcdSnapshots, KEY_BYTES, type Transact } from '../store/index.ts'
import type { Engine } from './engine.ts'
import { newKey } from './random.ts'
import { found } from './refusal.ts'
import { withScratch } from './scratch.ts'

const CIPHER = 'aes-256-gcm'
/** Each snapshot has a key of its own. */
const NONCE = Buffer.alloc(12)

type Seal = { key: string; tag: string }

const viewOf = ({ id, at, reason, kubernetesVersion, size }: EtcdSnapshot): EtcdSnapshot => ({
  id,
  at,
  reason,
  kubernetesVersion,
  size,
})

/** One holds the cluster's Secrets and its authorities' keys, so it is encrypted before it touches a disk. */
export function etcdSnapshotsOf(engine: Engine, deployment: string, write: Transact): EtcdSnapshots {
  const { store, clock, random } = engine
  const records = (): Promise<etcdSnapshots.EtcdSnapshotRecord[]> => etcdSnapshots.ofDeployment(store.sql, deployment)
  return {
    list: async () => (await records()).map(viewOf),
    add: (about, content) =>
      withScratch(engine, async (scratch) => {
        const [id, at, key, file] = [newKey(random), clock.now(), randomBytes(KEY_BYTES), join(scratch, 'snapshot')]
        const cipher = createCipheriv(CIPHER, key, NONCE)
        const output = await open(file, 'w')
        await pipeline(content, cipher, output.createWriteStream())
        const seal: Seal = { key: key.toString('base64'), tag: cipher.getAuthTag().toString('base64') }
        const [digest, { size }] = [await blobs.digestOfFile(file), await stat(file)]
        const record = { ...about, id, deployment, at, size, digest, sealedKey: store.vault.seal(seal) }
        await blobs.putFile(store, file, { holder: id, digest, createdAt: at })
        await write((tx) => etcdSnapshots.insert(tx, record))
        return viewOf(record)
      }),
    async *read(id) {
      const { digest, sealedKey } = found(
        (await records()).find((one) => one.id === id),
        'Snapshot',
        id,
      )
      const { key, tag } = store.vault.open(sealedKey) as Seal
      const decipher = createDecipheriv(CIPHER, Buffer.from(key, 'base64'), NONCE).setAuthTag(
        Buffer.from(tag, 'base64'),
      )
      for await (const chunk of blobs.read(store.sql, digest)) yield decipher.update(chunk)
      yield decipher.final()
    },
    drop: (id) =>
      write(async (tx) => {
        await etcdSnapshots.remove(tx, id)
        await blobs.release(tx, id)
      }),
  }
}
