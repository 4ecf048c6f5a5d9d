import { spawnSync } from 'node:child_process'

const MARK = 'isolated'

/**
 * Runs the test file again in new namespaces, and ends this process with its status. In that second run it returns.
 * Call it before tap is imported, or there would be two reports.
 */
export function isolate(...namespaces: string[]) {
  if (process.argv[2] === MARK) return
  const command = [...namespaces, process.execPath, process.argv[1], MARK]
  process.exit(spawnSync('unshare', command, { stdio: 'inherit' }).status ?? 1)
}
