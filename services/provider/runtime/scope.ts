import { once, setMaxListeners } from 'node:events'

/**
 * Runs `work` under a signal that aborts with its parent, when `work` calls `abort`, and when `work` ends.
 * On Node 20, `AbortSignal.any` would leave a trace of every call on a long-lived parent.
 */
export async function scoped<T>(parent: AbortSignal, work: (scope: AbortController) => Promise<T>): Promise<T> {
  const scope = new AbortController()
  setMaxListeners(0, scope.signal)
  const abort = (): void => scope.abort(parent.reason)
  if (parent.aborted) abort()
  parent.addEventListener('abort', abort)
  try {
    return await work(scope)
  } finally {
    parent.removeEventListener('abort', abort)
    scope.abort()
  }
}

export async function aborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort')
}
