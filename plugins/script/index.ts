import type { Plugin } from '../sdk/index.ts'
import { runCommands, runFabricScript } from './fabric.ts'
import { runScript } from './script.ts'

/** Cloudify's script and fabric plugins. */
export const plugin: Plugin = {
  operations: {
    'script_runner.tasks.run': runScript,
    'fabric_plugin.tasks.run_script': runFabricScript,
    'fabric_plugin.tasks.run_commands': runCommands,
  },
}
