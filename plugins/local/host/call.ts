import { run, searchPath } from '../../kit/run.ts'

/** One call into the plugin, with the locks that it holds so far. */
export type Call = { signal: AbortSignal; locks: number[] }

export function begin(signal: AbortSignal): Call {
  signal.throwIfAborted()
  return { signal, locks: [] }
}

/** Runs a system tool. It inherits the call's locks, so if we are killed our successor waits for it to end. */
export function tool(call: Call, [program, ...args]: [string, ...string[]], input?: string): Promise<string> {
  const env = { PATH: searchPath(), LC_ALL: 'C' }
  return run(program, args, { signal: call.signal, descriptors: call.locks, env, input })
}
