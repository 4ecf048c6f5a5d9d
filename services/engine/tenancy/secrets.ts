import type { Tenancy } from '../../../plugins/sdk/index.ts'
import { secrets } from '../../store/index.ts'
import { reachOf } from '../reach.ts'
import { Refusal } from '../refusal.ts'
import { checkedId, type Errand, refuseForeign, visible } from './errand.ts'

export function secretsOf(errand: Errand): Tenancy['secrets'] {
  const { engine, caller, secrecy, write } = errand
  const { store, clock } = engine

  async function changeable(name: string): Promise<secrets.SecretRecord | undefined> {
    const record = await secrets.find(store.sql, caller.tenant, name)
    if (!record) return undefined
    refuseForeign(errand, record, `The secret '${name}'`)
    const isKeeper =
      record.createdBy === caller.user || (await reachOf(store.sql, caller)).roles.get(caller.tenant) === 'admin'
    if (isKeeper || (!record.hidden && record.visibility !== 'private')) return record
    throw new Refusal('forbidden_error', `Only its creator or an admin may change the secret '${name}'.`)
  }

  return {
    async get(name) {
      const record = await visible(errand, await secrets.find(store.sql, caller.tenant, name))
      return record && secrecy.open({ $sealed: record.sealed }, store.vault)
    },
    async put({ name, value, hidden, replace }) {
      const before = replace ? await changeable(name) : undefined
      const now = clock.now()
      const record: secrets.SecretRecord = {
        tenant: caller.tenant,
        key: checkedId(name, 'secret'),
        visibility: 'tenant',
        createdBy: caller.user,
        createdAt: now,
        hidden: hidden ? 1 : 0,
        ...before,
        sealed: store.vault.seal(value),
        updatedAt: now,
      }
      return write((tx) => secrets.put(tx, record, before !== undefined))
    },
    async remove(name) {
      if (await changeable(name)) await write((tx) => secrets.remove(tx, caller.tenant, name))
    },
  }
}
