import { randomBytes } from 'node:crypto'
import type { FastifyRequest } from 'fastify'
import type { Engine } from '../../engine/engine.ts'
import { messageOf } from '../../engine/refusal.ts'
import { audit } from '../../store/index.ts'
import type { Caller } from '../access/guard.ts'
import { answerTo } from './failures.ts'
import type { Route } from './route.ts'

/** The fields of a body that only ever name things. */
const NAMING = [
  'deployment_id',
  'blueprint_id',
  'workflow_id',
  'action',
  'username',
  'tenant_name',
  'role',
  'visibility',
  'kind',
  'name',
  'delete',
  'preview',
  'min',
  'max',
]

const PROCESS = randomBytes(4).toString('hex')
let entries = 0

type Attempt = { route: Route; request: FastifyRequest; caller: Caller; body?: unknown }

export const isAudited = ({ audited, method }: Route): boolean => audited ?? method !== 'GET'

export async function record({ store, clock }: Engine, attempt: Attempt, status: number | null): Promise<string> {
  const { route, request, caller } = attempt
  const named = Object.entries(Object(attempt.body)).filter(
    ([field, value]) => NAMING.includes(field) && (value || value === 0),
  )
  const entry = {
    // In order within a process, for entries of the same millisecond.
    id: `${PROCESS}-${(entries++).toString(36).padStart(8, '0')}`,
    at: clock.now(),
    username: caller.user,
    tenant: route.access === 'account' || route.access === 'sys_admin' ? null : caller.tenant,
    address: request.ip,
    method: route.method,
    // The query may hold a signed URL.
    path: request.url.replace(/\?.*/s, ''),
    action: route.summary,
    subject: JSON.stringify(Object.fromEntries(named)),
    status,
  }
  await store.transaction((tx) => audit.begin(tx, entry))
  return entry.id
}

/** The entry is on disk before the work starts, so that not even a crash makes a change that the log lacks. */
export async function audited<Result>(engine: Engine, attempt: Attempt, work: () => Promise<Result>): Promise<Result> {
  const id = await record(engine, attempt, null)
  let status: number = attempt.route.status ?? 200
  try {
    return await work()
  } catch (error) {
    status = answerTo(error).status
    throw error
  } finally {
    await engine.store
      .transaction((tx) => audit.conclude(tx, { id, status }))
      .catch((error: unknown) => engine.log.error(`Audit entry ${id} lacks its outcome: ${messageOf(error)}`))
  }
}
