import type { JsonObject } from '../../plugins/sdk/index.ts'

/** Cloudify's error codes, which its clients choose their exceptions by. */
export type RefusalCode =
  | 'bad_parameters_error'
  | 'blueprint_in_use'
  | 'conflict_error'
  | 'constraint_error'
  | 'dependent_exists_error'
  | 'deployment_capabilities_evaluation_error'
  | 'deployment_creation_error'
  | 'deployment_outputs_evaluation_error'
  | 'deployment_plugin_not_found'
  | 'existing_running_execution_error'
  | 'forbidden_error'
  | 'illegal_action_error'
  | 'illegal_execution_parameters_error'
  | 'invalid_blueprint_error'
  | 'invalid_filter_rule'
  | 'invalid_plugin_error'
  | 'missing_required_deployment_input_error'
  | 'no_such_include_field_error'
  | 'nonexistent_workflow_error'
  | 'not_found_error'
  | 'plugin_in_use'
  | 'too_many_requests_error'
  | 'unauthorized_error'
  | 'unavailable_workflow_error'
  | 'unknown_deployment_input_error'
  | 'unknown_deployment_secret_error'
  | 'unreachable_error'

/** A request that will not be carried out. Its message says what is wrong and what to do. */
export class Refusal extends Error {
  override readonly name = 'Refusal'
  readonly code: RefusalCode
  /** For a program that wants to act on it. */
  readonly details: JsonObject | undefined

  constructor(code: RefusalCode, message: string, details?: JsonObject) {
    super(message)
    this.code = code
    this.details = details
  }
}

/** Cloudify's clients match on the words "not found". */
export function found<Value>(value: Value | undefined, what: string, id: string): Value {
  if (value === undefined) throw new Refusal('not_found_error', `${what} '${id}' was not found.`)
  return value
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))
