import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { parseOptions } from '../../../services/agent/options.ts'

const GIVEN = ['--node-name', 'worker', '--zone', 'zone-a', '--max-volumes', '8']
const AGENT = fileURLToPath(new URL('../../../services/agent/agent.cjs', import.meta.url))
const agent = (...args: string[]) => spawnSync(process.execPath, [AGENT, ...args], { encoding: 'utf8' })

t.strictSame(parseOptions(GIVEN), { nodeName: 'worker', zone: 'zone-a', kubeletDir: '/var/lib/kubelet', maxVolumes: 8 })
for (const count of ['0', '1.5', 'many']) {
  t.throws(() => parseOptions([...GIVEN, '--max-volumes', count]), /whole number from 1/)
}
t.match(agent('--zone', 'zone-a'), { status: 2, stderr: /^--node-name is required.\nUsage:/ })
t.match(agent(...GIVEN, '--kubelet-dir', `/tmp/${'long'.repeat(30)}`), { status: 1, stderr: /too long for a socket/ })
