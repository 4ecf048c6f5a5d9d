import { quote } from '../sdk/posix.ts'
import { commission, here, mayRepeat, PYTHON_RUNNER } from '../kit/scripting/index.ts'
import { type Plugin, PluginError } from '../sdk/index.ts'
import { withEnvironment } from './environments.ts'
import { pythonFor } from './fit.ts'

/** Runs the operations of Cloudify's Python plugins where the worker runs, each wagon in a virtual environment. */
export const plugin: Plugin = {
  wagons: {
    faultOf: (needs, signal) =>
      pythonFor(needs, signal).then(
        () => undefined,
        (error: unknown) => (error instanceof PluginError ? error.message : Promise.reject(error)),
      ),
    operationOf: (wagon) => ({
      mayRepeat,
      run: (inputs, context) =>
        withEnvironment(wagon, context, (folder) => {
          const command = `PATH=${quote(`${folder}/bin`)}:$PATH exec python -u ${PYTHON_RUNNER} task`
          const env = { VIRTUAL_ENV: folder }
          return commission(
            { site: here, subject: 'The plugin', files: {}, command, env, inputs, isPython: true },
            context,
          )
        }),
    }),
  },
}
