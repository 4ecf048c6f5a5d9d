// What a host is sent for a script, given to the Bash of this computer.
import { spawn } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import t from 'tap'
import { inFolder } from '../../../plugins/kit/scripting/job.ts'
import { blockOf } from '../../../plugins/kit/scripting/remote-block.ts'
import { commonFolder } from '../../support/scripts.ts'

await t.test('a relative base_dir starts where the login does', async (t) => {
  const home = commonFolder(t)
  const job = {
    files: { script: '#!/bin/sh\necho ran' },
    command: `exec ${inFolder('script')}`,
    env: {},
    signal: new AbortController().signal,
    onLine() {},
  }
  const bash = spawn('bash', ['-s'], { cwd: home, stdio: ['pipe', 'pipe', 'ignore'] })
  t.teardown(() => bash.stdin.destroy())
  bash.stdin.write(blockOf(job, 'work'))
  t.equal(await text(bash.stdout), 'ran\n')
  t.same(readdirSync(join(home, 'work')), [])
})
