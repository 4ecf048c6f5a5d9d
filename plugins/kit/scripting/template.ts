import { fileURLToPath } from 'node:url'
import type { JsonObject } from '../../sdk/index.ts'
import { run } from '../run.ts'

const LONGEST_SECONDS = 10
const MOST_MEGABYTES = 256
const RENDERER = fileURLToPath(new URL('template-process.js', import.meta.url))

/** Renders a Jinja template. It is someone else's, and may take all time or memory, so it gets a process of its own. */
export async function render(template: string, variables: JsonObject, signal: AbortSignal): Promise<string> {
  // Inside `AbortSignal.any`, Node 20 lets the garbage collector take an `AbortSignal.timeout` that nothing else holds.
  const overdue = new AbortController()
  const timer = setTimeout(() => overdue.abort(), LONGEST_SECONDS * 1000)
  const printed = await run(process.execPath, [`--max-old-space-size=${MOST_MEGABYTES}`, RENDERER], {
    signal: AbortSignal.any([signal, overdue.signal]),
    env: {},
    input: JSON.stringify({ template, variables }),
  })
    .finally(() => clearTimeout(timer))
    .catch(() => {
      signal.throwIfAborted()
      throw new Error(`it takes more than the limit of ${LONGEST_SECONDS} s or ${MOST_MEGABYTES} MB`)
    })
  const { text, fault } = JSON.parse(printed)
  if (fault) throw new Error(fault)
  return text
}
