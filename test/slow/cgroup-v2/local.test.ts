// Runs the local cloud's own tests under systemd and cgroup v2, whatever this computer has.
import t from 'tap'
import { inGuest } from './guest.ts'

const FILES = ['confinement', 'conformance', 'volumes', 'machines']

t.setTimeout(4 * 3600_000)
const lines = []
const script = `
  echo "kernel $(uname -r), $(stat -fc %T /sys/fs/cgroup)"
  for file in ${FILES.join(' ')}; do
    TAP_TIMEOUT=3600 unshare --net sh -c "ip link set lo up; node dist/test/e2e/local/$file.test.js"
    echo "$file ended with $?"
  done
  echo "left: $(find /sys/fs/cgroup -name 'slipway-*')$(losetup)"`
for await (const line of inGuest(script)) {
  t.comment(line)
  lines.push(line)
}

t.match(lines[0], /cgroup2fs$/)
for (const file of FILES) t.ok(lines.includes(`${file} ended with 0`), file)
t.equal(lines.at(-1), 'left: ', 'no cgroup or loop device is left')
