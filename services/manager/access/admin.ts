import { randomBytes } from 'node:crypto'
import type { Engine } from '../../engine/engine.ts'
import { accounts } from '../../store/index.ts'
import { hashPassword } from './passwords.ts'

/** The user that every manager has. It stays a system administrator, so that there is always one. */
export const ADMIN = 'admin'

/** Makes the first user of a new store. Returns the password, if it had to make one up. */
export async function ensureAdmin({ store, clock }: Engine, given: string | undefined): Promise<string | undefined> {
  if (await accounts.findUser(store.sql, ADMIN)) return undefined
  const password = given ?? randomBytes(18).toString('hex')
  const user = {
    name: ADMIN,
    passwordHash: await hashPassword(password),
    role: 'sys_admin',
    createdAt: clock.now(),
  } as const
  const isFirst = await store.transaction((tx) => accounts.insertUser(tx, user))
  return isFirst && given === undefined ? password : undefined
}
