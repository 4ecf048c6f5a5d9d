import type { Failure } from '../../client/index.ts'
import { Refusal, type RefusalCode } from '../../engine/refusal.ts'
import { MissingKeyError, StoreFullError } from '../../store/index.ts'

const STATUSES: Partial<Record<RefusalCode, number>> = {
  unauthorized_error: 401,
  forbidden_error: 403,
  not_found_error: 404,
  blueprint_in_use: 405,
  plugin_in_use: 405,
  conflict_error: 409,
  too_many_requests_error: 429,
  unreachable_error: 503,
}

export type Answer = { status: number; body: Failure }

const answer = (status: number, error_code: string, message: string): Answer => ({
  status,
  body: { message, error_code, server_traceback: null },
})

/** An error as the API tells it. Of one that nobody foresaw it says nothing: that is for the log. */
export function answerTo(error: unknown): Answer {
  if (error instanceof Refusal) {
    const { status, body } = answer(STATUSES[error.code] ?? 400, error.code, error.message)
    return { status, body: { ...body, ...(error.details && { details: error.details }) } }
  }
  if (error instanceof StoreFullError) return answer(507, 'insufficient_storage_error', error.message)
  if (error instanceof MissingKeyError) return answer(503, 'missing_key_error', error.message)

  const { code, statusCode, message, name } = Object(error)
  if (code === 'ENOSPC' || code === 'EDQUOT') {
    return answer(
      507,
      'insufficient_storage_error',
      "The manager's disk is full. Nothing is lost: free some space, and try again.",
    )
  }
  if (name === 'AbortError')
    return answer(503, 'unreachable_error', 'The manager is stopping. Try again when it is back.')
  if (statusCode === 415)
    return answer(415, 'unsupported_content_type_error', 'Content-Type: expected application/json.')
  if (statusCode >= 400 && statusCode < 500) return answer(statusCode, 'bad_parameters_error', `${message}.`)
  return answer(500, 'internal_server_error', 'The manager has failed. Its log says why.')
}
