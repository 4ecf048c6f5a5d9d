import type { LogLevel } from '../../../plugins/sdk/index.ts'
import type { DeploymentRecord, Owned, Transact, Visibility } from '../../store/index.ts'
import type { Caller, Engine } from '../engine.ts'
import { usableBy } from '../evaluation.ts'
import { Refusal } from '../refusal.ts'
import type { Secrecy } from '../secrecy.ts'

/** An operation that acts in its tenant, for the user who created its deployment, as `get_secret` does. */
export type Errand = {
  engine: Engine
  caller: Caller
  deployment: DeploymentRecord
  instance: string
  taskId: string
  secrecy: Secrecy
  write: Transact
  signal: AbortSignal
  log(level: LogLevel, message: string): void
  packageFile: (path: string) => Promise<string>
}

export const visible = <Thing extends Owned>(
  { engine, deployment }: Errand,
  thing: Thing | undefined,
): Promise<Thing | undefined> => usableBy(engine.store, deployment, thing)

/** Of what it makes. */
export const visibilityFor = ({ deployment }: Errand): Visibility =>
  deployment.visibility === 'private' ? 'private' : 'tenant'

/** False when the id is taken. */
export function isMade(making: Promise<unknown>): Promise<boolean> {
  return making.then(
    () => true,
    (error: unknown) => (Object(error).code === 'conflict_error' ? false : Promise.reject(error)),
  )
}

export function refuseForeign({ caller }: Errand, { tenant, visibility }: Owned, what: string): void {
  if (tenant !== caller.tenant || visibility === 'global')
    throw new Refusal('forbidden_error', `${what} is global, and no operation changes it.`)
}

export function checkedId(id: string, what: string): string {
  if (/^(?!\.+$)[\w.-]{1,256}$/.test(id)) return id
  throw new Refusal(
    'bad_parameters_error',
    `'${id}' is no name for a ${what}. Use up to 256 letters, digits, "-", "." and "_".`,
  )
}
