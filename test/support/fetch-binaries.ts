// Tests have no network, and `doctor --fix` does not cache all that they run: any kubectl on PATH satisfies it.
import { DEFAULT_VERSIONS } from '../../plugins/kit/toolchain/index.ts'
import { binary, EARLIER_KUBERNETES } from './cache.ts'

for (const name of Object.keys(DEFAULT_VERSIONS)) {
  await binary(name)
  if (process.argv.includes('--slow') && /^kube(?!ctl)/.test(name)) await binary(name, EARLIER_KUBERNETES)
}
