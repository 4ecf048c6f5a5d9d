/** The world moved on under a decision. That is routine: decide again, and tell no one. */
export class Outdated extends Error {
  override readonly name = 'Outdated'
}

/** Only a message is ever logged, since an error's other fields can hold a request and its credentials. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** What a pure check makes of a user's object: a value, or why there is none and what to do about it. */
export type Checked<T> = { value: T; problem?: never } | { problem: string }
