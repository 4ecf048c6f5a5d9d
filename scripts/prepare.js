// npm runs this after an install in a checkout, before it packs one, and when it installs from a git URL.
import { execFileSync } from 'node:child_process'
import { readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { copyModules } from './modules.js'

const { env } = process
const build = () => import('./build.js')

/**
 * For `npm install --global git+URL`, npm prepares its clone with a second install, which it lets be global too. That one
 * fetches no tools, and puts a link to the clone over the folder that the first is filling. Both are put right here.
 */
async function prepareGlobalClone() {
  const root = join(env.npm_config_global_prefix, 'lib/node_modules')
  const installed = join(root, env.npm_package_name)
  const setAside = readdirSync(root).find((name) => name.startsWith(`.${env.npm_package_name}-`))
  rmSync(installed, { force: true })
  if (setAside) renameSync(join(root, setAside), installed)
  const local = [
    '--global=false',
    '--location=project',
    '--prefix=.',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
  ]
  execFileSync(process.execPath, [env.npm_execpath, 'ci', ...local], { stdio: 'inherit' })
  await build()
  // The first install has lost the files that it wrote in between.
  rmSync(join(installed, 'node_modules'), { recursive: true, force: true, maxRetries: 10 })
  copyModules(installed)
}

// Before version 11, npm runs this even when it is told to ignore scripts.
if (env.npm_config_ignore_scripts !== 'true') {
  const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global'
  await (isGlobal && env._PACOTE_NO_PREPARE_ ? prepareGlobalClone() : build())
}
