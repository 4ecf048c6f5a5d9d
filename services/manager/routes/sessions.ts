import { z } from 'zod'
import type { Session } from '../../client/index.ts'
import { SLIPWAY_API } from '../../client/paths.ts'
import { loginCode, session } from '../../client/schemas/accounts.ts'
import { text } from '../../client/schemas/common.ts'
import { Refusal } from '../../engine/refusal.ts'
import { sessions } from '../../store/index.ts'
import { changeAccounts } from '../access/changes.ts'
import { forbidden } from '../access/guard.ts'
import { type Holder, issueCode, noCookie, openSession, redeemCode, sessionHashOf } from '../access/sessions.ts'
import { type Call, type Route, route } from '../http/route.ts'
import { iso } from '../times.ts'

const URL = `${SLIPWAY_API}/session`

function holderOf({ caller, request }: Call): Holder {
  if (sessionHashOf(request.headers)) throw forbidden('A session cannot renew itself. Give a password or a token.')
  const { user, expiresAt = null, token = null } = caller
  // A token with no expiry is a process's own, and is replaced at each restart, which a session is to outlast.
  return { username: user, grantsUntil: expiresAt, token: expiresAt === null ? null : token }
}

async function logIn({ engine, request, reply }: Call, holder: Holder): Promise<Session> {
  const { cookie, proof, expiresAt } = await openSession(engine, holder, request.headers)
  reply.header('set-cookie', cookie)
  return { proof, expires_at: iso(expiresAt) }
}

export const sessionRoutes: Route[] = [
  route({
    method: 'POST',
    url: URL,
    summary: 'Log in to the console',
    access: 'account',
    reply: session,
    handle: async (call) => logIn(call, holderOf(call)),
  }),
  route({
    method: 'POST',
    url: `${URL}/codes`,
    summary: 'Create a code that logs in to the console once',
    access: 'account',
    reply: loginCode,
    async handle(call) {
      const { code, expiresAt } = await issueCode(call.engine, holderOf(call))
      return { code, expires_at: iso(expiresAt) }
    },
  }),
  route({
    method: 'POST',
    url: `${URL}/by-code`,
    summary: 'Log in to the console with a code',
    access: 'anyone',
    // The making of the code is.
    audited: false,
    body: z.object({ code: text }),
    reply: session,
    async handle(call) {
      const holder = await redeemCode(call.engine, call.body.code)
      if (holder) return logIn(call, holder)
      throw new Refusal('unauthorized_error', 'That link has been used, or has expired. Run `slipway console` again.')
    },
  }),
  route({
    method: 'DELETE',
    url: URL,
    summary: 'Log out of the console',
    access: 'account',
    reply: z.object({}),
    async handle(call) {
      const { headers } = call.request
      const secretHash = sessionHashOf(headers)
      if (secretHash) await changeAccounts(call, (tx) => sessions.take(tx, { kind: 'session', secretHash }))
      call.reply.header('set-cookie', noCookie(headers))
      return {}
    },
  }),
]
