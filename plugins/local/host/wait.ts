import { setTimeout as sleep } from 'node:timers/promises'

/** Whether `condition` came true in time. It is asked often at first, and less as the wait grows. */
export async function waitFor(
  condition: () => Promise<boolean>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const start = performance.now()
  while (!(await condition())) {
    const waited = performance.now() - start
    if (waited > timeoutMs) return false
    await sleep(Math.min(5 + waited / 20, 250))
    signal.throwIfAborted()
  }
  return true
}
