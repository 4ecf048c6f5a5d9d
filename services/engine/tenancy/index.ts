import type { Tenancy } from '../../../plugins/sdk/index.ts'
import { accounts } from '../../store/index.ts'
import { blueprintsOf } from './blueprints.ts'
import { deploymentsOf } from './deployments.ts'
import type { Errand } from './errand.ts'
import { secretsOf } from './secrets.ts'

export function tenancyOf(errand: Errand): Tenancy {
  const { engine, caller } = errand
  return {
    isAdministrator: async () => (await accounts.findUser(engine.store.sql, caller.user))?.role === 'sys_admin',
    secrets: secretsOf(errand),
    blueprints: blueprintsOf(errand),
    deployments: deploymentsOf(errand),
  }
}
