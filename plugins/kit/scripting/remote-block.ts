import { dirname } from 'node:path/posix'
import { quote } from '../../sdk/posix.ts'
import { KILL_AFTER_SECONDS, RUN_VARIABLE } from '../supervise.ts'
import { FOLDER_VARIABLE, type Job, launchLine } from './job.ts'

/**
 * All of the job, as one block for Bash's standard input: so no secret is in any arguments, and a block that arrives in
 * part does nothing. The end of that input, by our choice or by a broken connection, ends all that the job has started.
 * The job's folder is made in `baseDir`.
 */
export function blockOf(job: Job, baseDir: string | null | undefined): string {
  const run = crypto.randomUUID()
  const folders = new Set(Object.keys(job.files).map(dirname))
  const files = Object.entries(job.files).map(
    ([name, content]) => `base64 -d <<<${Buffer.from(content).toString('base64') || "''"} >${quote(name)}`,
  )
  const variables = Object.entries({ ...job.env, [RUN_VARIABLE]: run })
  return `{
base=${baseDir ? quote(baseDir) : '${TMPDIR:-/tmp}'}
folder=$(mkdir -p "$base" && cd "$base" >/dev/null && mktemp -d "$PWD"/slipway-run-XXXXXXXXXX) || exit
trap 'rm -rf "$folder"' EXIT
(
  set -e
  cd "$folder"
  mkdir -p ${[...folders].map(quote).join(' ')}
  ${files.join('\n')}
  chmod -R u+x .
) || exit
exec 3<&0
set -m
(
  export ${FOLDER_VARIABLE}=$folder
  ${variables.map(([name, value]) => `export ${name}=${quote(value)}`).join('\n')}
  exec "$BASH" --norc -c ${quote(launchLine(job))}
) </dev/null 3<&- &
job=$!
set +m
(
  read -r _ <&3
  trap '' TERM
  tell() { kill "-$1" -- "-$job" $(grep -lsazx ${RUN_VARIABLE}=${run} /proc/[0-9]*/environ | cut -d/ -f3); }
  tell TERM
  for _ in {1..${KILL_AFTER_SECONDS * 10}}; do tell 0 && sleep 0.1 || break; done
  tell KILL
) >/dev/null 2>&1 &
watcher=$!
wait "$job" 2>/dev/null
status=$?
kill "$watcher" 2>/dev/null
wait "$watcher" 2>/dev/null
exit "$status"
}
`
}
