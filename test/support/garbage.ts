import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import type { Test } from 'tap'

/** Collects garbage all through a test, as a busy process would. */
export function collectOften(t: Test) {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  const timer = setInterval(() => collect(), 200)
  t.teardown(() => clearInterval(timer))
}
