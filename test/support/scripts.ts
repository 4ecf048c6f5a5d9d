// Blueprints whose operations are scripts, and what those said.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

export const lifecycle = (operations: object, rest = {}) => ({
  type: 'cloudify.nodes.Root',
  interfaces: { 'cloudify.interfaces.lifecycle': operations },
  ...rest,
})

export const outputOf = ({ events }) => events.filter(({ type }) => type === 'log').map(({ message }) => message)

/** What they wrote to standard output. */
export const printedBy = (execution) => outputOf(execution).flatMap((line) => /^<out> (.*)/s.exec(line)?.[1] ?? [])

/** Text that a shell would act on, if it were ever taken for more than text. */
export const AWKWARD = `it's "quoted" \\n $(touch /tmp/pwned) \`id\` $HOME; é\nsecond line\n`

/** A folder in which scripts may write, whichever account they run as. */
export function commonFolder(t: { teardown(step: () => unknown): void }) {
  const folder = mkdtempSync(join(tmpdir(), 'slipway-common-'))
  chmodSync(folder, 0o777)
  t.teardown(() => rmSync(folder, { recursive: true }))
  return folder
}
