import { basename } from 'node:path'
import t from 'tap'
import { binary } from '../../support/cache.ts'
import { inGuest } from './guest.ts'

t.setTimeout(4 * 3600_000)
const kubectl = `$SLIPWAY_CACHE/artifacts/${basename(await binary('kubectl'))}`
const findings = []
// The pipe keeps the command line from taking the serial port for a terminal.
for await (const line of inGuest(
  `KUBECTL=${kubectl} unshare --net sh dist/test/slow/cgroup-v2/install.sh 2>&1 | cat`,
)) {
  t.comment(line)
  if (line.startsWith('= ')) findings.push(line.slice(2).trim())
}

t.strictSame(findings, [
  'install ended with 0',
  'a node is Ready',
  `memory.max is ${64 * 2 ** 20}`,
  'kept on ext4',
  'uninstall ended with 0',
  'left:',
])
