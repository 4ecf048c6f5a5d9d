import { PluginError } from '../sdk/index.ts'

/** A failure with the cloud's own code for it. */
export class CodedError extends PluginError {
  readonly code: string

  constructor(code: string, ...failure: ConstructorParameters<typeof PluginError>) {
    super(...failure)
    this.code = code
  }
}

export function hasCode(error: unknown, codes: RegExp): error is CodedError {
  return error instanceof CodedError && codes.test(error.code)
}

/** Undefined where the cloud answers with one of these codes. */
export async function tolerate<Result>(codes: RegExp, work: Promise<Result>): Promise<Result | undefined> {
  try {
    return await work
  } catch (error) {
    if (hasCode(error, codes)) return undefined
    throw error
  }
}

/** A validation error may quote the field that it refuses, and user data is one long run of base64. */
export function withoutUserData(reason: string): string {
  return reason.replace(/[A-Za-z0-9+/]{120,}=*/g, '…')
}
