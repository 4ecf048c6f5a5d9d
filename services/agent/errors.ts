import type { status } from '@grpc/grpc-js'

/** A refusal with the status that the CSI specification gives it. The kubelet shows its message in the pod's events. */
export class CsiError extends Error {
  override readonly name = 'CsiError'
  readonly code: keyof typeof status

  constructor(code: keyof typeof status, message: string) {
    super(message)
    this.code = code
  }
}

/** For a `catch`: a file that is not there is a value, and any other failure stays one. */
export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT') return undefined
  throw error
}
