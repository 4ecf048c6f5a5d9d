import type { SelectQueryBuilder } from 'kysely'
import type { EventRecord } from './events.ts'
import { type Page, type PageRequest, paginate } from './page.ts'
import { prepared } from './prepared.ts'
import { type Reach, withinReach } from './reach.ts'
import type { Sql, Tables, Visibility } from './tables.ts'

// Executions, events and node instances as the API lists them. Each is as visible as its deployment.

type Belonging = { deploymentId: string; blueprintId: string; visibility: Visibility; deploymentCreator: string }

export type ListedExecution = Tables['executions'] & Belonging
export type ListedInstance = Tables['instances'] & Belonging & { tenant: string }
export type ListedEvent = EventRecord &
  Pick<ListedExecution, 'deploymentId' | 'blueprintId' | 'workflow'> & { execution: string }

const BELONGING = [
  'deployments.id as deploymentId',
  'blueprints.id as blueprintId',
  'deployments.visibility',
  'deployments.createdBy as deploymentCreator',
] as const

const deployed = (sql: Sql): SelectQueryBuilder<Tables, 'deployments' | 'blueprints', object> =>
  sql.selectFrom('deployments').innerJoin('blueprints', 'blueprints.uid', 'deployments.blueprint')

const withExecutions = (sql: Sql): SelectQueryBuilder<Tables, 'deployments' | 'blueprints' | 'executions', object> =>
  deployed(sql).innerJoin('executions', 'executions.deployment', 'deployments.uid')

const byId = prepared((sql, { id }: { id: string }) =>
  withExecutions(sql).selectAll('executions').select(BELONGING).where('executions.id', '=', id),
)

export const execution = async (sql: Sql, id: string): Promise<ListedExecution | undefined> =>
  (await byId(sql, { id }))[0]

export function executions(
  sql: Sql,
  reach: Reach,
  request: PageRequest,
  only?: 'updates',
): Promise<Page<ListedExecution>> {
  const listed = withExecutions(sql)
    .selectAll('executions')
    .select(BELONGING)
    .where(withinReach('deployments', reach))
    .$if(only === 'updates', (query) =>
      query.where('executions.id', 'in', sql.selectFrom('deploymentUpdates').select('execution')),
    )
    .as('listed')
  return paginate<ListedExecution>(sql.selectFrom(listed), request, ['createdAt', 'id'])
}

export function instances(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<ListedInstance>> {
  const listed = deployed(sql)
    .innerJoin('instances', 'instances.deployment', 'deployments.uid')
    .selectAll('instances')
    .select([...BELONGING, 'deployments.tenant'])
    .where(withinReach('deployments', reach))
    .as('listed')
  return paginate<ListedInstance>(sql.selectFrom(listed), request, ['deploymentId', 'id'])
}

export function events(sql: Sql, reach: Reach, request: PageRequest): Promise<Page<ListedEvent>> {
  const listed = withExecutions(sql)
    .innerJoin('events', 'events.execution', 'executions.id')
    .selectAll('events')
    .select(['deployments.id as deploymentId', 'blueprints.id as blueprintId', 'executions.workflow'])
    .where(withinReach('deployments', reach))
    .as('listed')
  return paginate<ListedEvent>(sql.selectFrom(listed), request, ['at', 'execution', 'sequence'])
}
