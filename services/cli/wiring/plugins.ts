import { BUILT_IN_PLUGINS } from '../../../plugins/index.ts'
import type { Plugins } from '../../engine/engine.ts'
import { cacheDir, inHome } from '../home.ts'

export const plugins: Plugins = {
  load: async (name) => (await BUILT_IN_PLUGINS.get(name)?.())?.plugin,
  host: (name, progress) => ({ stateDir: inHome('plugins', name), cacheDir: cacheDir(), progress }),
}
