import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const RUN = fileURLToPath(new URL('run.js', import.meta.url))

/** Simulates seeds in a process of their own. Resolves to the reason of the first failure, or to undefined. */
export function simulateApart(first: number, last: number, mutant = ''): Promise<string | undefined> {
  return new Promise((resolve) =>
    execFile(
      process.execPath,
      [RUN, String(first), String(last), mutant],
      { maxBuffer: 2 ** 26 },
      (error, _stdout, stderr) => resolve(error ? (/^Seed .*/m.exec(stderr)?.[0] ?? stderr) : undefined),
    ),
  )
}
