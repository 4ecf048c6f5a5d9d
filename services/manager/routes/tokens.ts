import type { NewToken, Token } from '../../client/index.ts'
import { CLOUDIFY_API, SLIPWAY_API } from '../../client/paths.ts'
import { issuedToken, newToken, token } from '../../client/schemas/accounts.ts'
import { byId } from '../../client/schemas/common.ts'
import type { Engine } from '../../engine/engine.ts'
import { found } from '../../engine/refusal.ts'
import { accounts, deployments, narrowed, tokens } from '../../store/index.ts'
import { changeAccounts } from '../access/changes.ts'
import { workableDeployment } from '../access/ownership.ts'
import { issueToken } from '../access/tokens.ts'
import { timeIn } from '../http/list-query.ts'
import { getRoute, listRoute } from '../http/reads.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { expiryOf, iso } from '../times.ts'

const URL = `${CLOUDIFY_API}/tokens`

const USUAL_LIFE = '+90d'

async function tokenView({ store: { sql } }: Engine, record: tokens.TokenRecord): Promise<Token> {
  const user = record.username === null ? undefined : await accounts.findUser(sql, record.username)
  const deployment = record.deployment === null ? undefined : await deployments.findByUid(sql, record.deployment)
  return {
    id: record.id,
    username: user?.name ?? `provider:${deployment?.id}`,
    role: user?.role ?? 'provider',
    description: record.description,
    created_at: iso(record.createdAt),
    expiration_date: iso(record.expiresAt ?? 0),
    last_used: null,
  }
}

async function seenToken({ engine, caller, params: { id } }: Call<{ id: string }>): Promise<tokens.TokenRecord> {
  const record = await tokens.find(engine.store.sql, id)
  const isSeen = record?.expiresAt && (caller.isSysAdmin || record.username === caller.user)
  return found(isSeen ? record : undefined, 'Token', id)
}

async function issue(
  { engine, caller, body }: Call<unknown, unknown, NewToken>,
  holder: Pick<tokens.TokenRecord, 'username' | 'deployment'>,
): Promise<Token & { value: string }> {
  // A token that could make a longer-lived one would never really expire.
  const expiresAt = Math.min(
    expiryOf(body.expiration_date || USUAL_LIFE, engine.clock.now()),
    caller.expiresAt ?? Infinity,
  )
  const issued = await issueToken(engine, { ...holder, description: body.description ?? '', expiresAt })
  return { ...(await tokenView(engine, issued)), value: issued.value }
}

export const tokenRoutes: Route[] = [
  listRoute({
    url: URL,
    summary: "List tokens: one's own, unless one is a system administrator",
    access: 'account',
    item: token,
    columns: {
      _search: 'description',
      id: 'id',
      username: 'username',
      description: 'description',
      created_at: timeIn('createdAt'),
      expiration_date: timeIn('expiresAt'),
    },
    page: ({ engine, caller }, _reach, request) =>
      tokens.page(engine.store.sql, caller.isSysAdmin ? request : narrowed(request, 'username', [caller.user])),
    view: (record, { engine }) => tokenView(engine, record),
  }),
  getRoute({
    url: `${URL}/:id`,
    summary: 'Get a token, without its value',
    access: 'account',
    params: byId,
    item: token,
    read: async (call) => tokenView(call.engine, await seenToken(call)),
  }),
  route({
    method: 'POST',
    url: URL,
    summary: 'Create a token for oneself',
    access: 'account',
    body: newToken,
    reply: issuedToken,
    handle: (call) => issue(call, { username: call.caller.user, deployment: null }),
  }),
  route({
    method: 'POST',
    url: `${SLIPWAY_API}/deployments/:id/tokens`,
    summary: "Create a token for a cluster's provider",
    access: 'admin',
    params: byId,
    body: newToken,
    reply: issuedToken,
    handle: async (call) =>
      issue(call, { username: null, deployment: (await workableDeployment(call, call.params.id)).uid }),
  }),
  route({
    method: 'DELETE',
    url: `${URL}/:id`,
    summary: 'Delete a token',
    access: 'account',
    params: byId,
    reply: token,
    async handle(call) {
      const record = await seenToken(call)
      await changeAccounts(call, (tx) => tokens.remove(tx, record.id))
      return tokenView(call.engine, record)
    },
  }),
]
