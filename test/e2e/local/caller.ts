// Makes calls into the local cloud from a process of its own, as a manager would.
//
//   node caller.js '{"host": {…}, "steps": [["networks", "ensure", KEY, SPEC], …]}'
import { plugin } from '../../../plugins/local/index.ts'

const { host, steps } = JSON.parse(process.argv[2])
const iaas = plugin.openIaas({}, { ...host, progress: () => {} })

for (const [kind, method, ...args] of steps) {
  process.stdout.write(`${kind}.${method}\n`)
  await iaas[kind][method](...args, new AbortController().signal)
}
