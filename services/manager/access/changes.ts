import type { Sql } from '../../store/index.ts'
import type { Call } from '../http/route.ts'

/** Every change to who may do what goes through here, so that it counts from the next request. */
export async function changeAccounts<Result>(
  { engine, manager }: Call,
  work: (tx: Sql) => Promise<Result>,
): Promise<Result> {
  const result = await engine.store.transaction(work)
  manager.authenticator.accountsChanged()
  return result
}
